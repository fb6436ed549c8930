package org.stepfence.proctrack.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Waits for the kernel's word on memory events of many cgroups. One thread calls {@link #await};
 * any may subscribe and unsubscribe.
 *
 * @param <T> a subscriber
 */
public final class Notifications<T> {
  private static final short POLLIN = 1;
  private static final short POLLPRI = 2;
  private static final int POLLFD_BYTES = 8;

  private record Source(int fd, boolean isEventfd) {}

  private final int wakeUp = newEventfd();
  private final Map<T, Source> sources = new LinkedHashMap<>();
  // Only the waiting thread closes, so that it never polls a number that has been given out again.
  private final List<Source> toClose = new ArrayList<>();
  private final byte[] scratch = new byte[512];

  private static int newEventfd() {
    int fd = Libc.eventfd(0, Libc.O_CLOEXEC | Libc.O_NONBLOCK);
    if (fd < 0) {
      throw Libc.failure("create an eventfd");
    }
    return fd;
  }

  /** cgroup v2: any change of a file such as {@code memory.events}. */
  public void onChange(Path file, T subscriber) {
    add(subscriber, new Source(Libc.openToRead(file), false));
  }

  /** cgroup v1: one of these cgroups, or one above, is about to have a process killed. */
  public void onOom(Kernel kernel, Collection<Path> cgroups, T subscriber) {
    int event = newEventfd();
    add(subscriber, new Source(event, true));
    for (Path cgroup : cgroups) {
      int control = Libc.openToRead(cgroup.resolve("memory.oom_control"));
      try {
        kernel.write(cgroup.resolve("cgroup.event_control"), event + " " + control);
      } finally {
        Libc.close(control);
      }
    }
  }

  private synchronized void add(T subscriber, Source source) {
    sources.put(subscriber, source);
    wake();
  }

  public synchronized void unsubscribe(T subscriber) {
    Source source = sources.remove(subscriber);
    if (source != null) {
      toClose.add(source);
      wake();
    }
  }

  private void wake() {
    byte[] one = new byte[Long.BYTES];
    view(one).putLong(1);
    Libc.write(wakeUp, one, one.length);
  }

  private static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  /** The subscribers with news; possibly none, before the time is up. */
  public List<T> await(Duration atMost) {
    List<T> subscribers = new ArrayList<>();
    List<Source> polled = new ArrayList<>();
    synchronized (this) {
      toClose.forEach(source -> Libc.close(source.fd()));
      toClose.clear();
      subscribers.addAll(sources.keySet());
      polled.addAll(sources.values());
    }
    polled.add(new Source(wakeUp, true));
    byte[] array = new byte[POLLFD_BYTES * polled.size()];
    ByteBuffer pollfds = view(array);
    for (Source source : polled) {
      pollfds
          .putInt(source.fd())
          .putShort(source.isEventfd() ? POLLIN : POLLPRI)
          .putShort((short) 0);
    }
    if (Libc.poll(array, polled.size(), (int) atMost.toMillis()) < 0
        && Libc.errno() != Libc.EINTR) {
      throw Libc.failure("wait for memory events");
    }
    List<T> news = new ArrayList<>();
    for (int i = 0; i < polled.size(); i++) {
      if (pollfds.getShort(POLLFD_BYTES * i + 6) == 0) {
        continue;
      }
      boolean stillThere = acknowledge(polled.get(i));
      if (i < subscribers.size()) {
        news.add(subscribers.get(i));
        if (!stillThere) {
          unsubscribe(subscribers.get(i));
        }
      }
    }
    return news;
  }

  private boolean acknowledge(Source source) {
    if (!source.isEventfd()) {
      Libc.lseek(source.fd(), 0, Libc.SEEK_SET);
    }
    return Libc.read(source.fd(), scratch, scratch.length) >= 0 || source.isEventfd();
  }
}
