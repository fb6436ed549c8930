package org.stepfence.proctrack.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * {@link Notifications} by epoll(7), so that a wait costs the same however many steps there are.
 */
final class EpollNotifications implements Notifications {
  private static final int EPOLLIN = 1;
  private static final int EPOLLPRI = 2;
  private static final int EPOLL_CTL_ADD = 1;
  private static final int EPOLL_CTL_DEL = 2;
  private static final int MOST_EVENTS = 64;

  /** Of a {@code struct epoll_event}, which is packed on x86 alone. Its data are the last 8. */
  private static final int EVENT_BYTES = System.getProperty("os.arch").equals("amd64") ? 12 : 16;

  private final class Source implements Subscription {
    final int fd;
    final boolean isEventfd;
    final Runnable listener;

    Source(int fd, boolean isEventfd, Runnable listener) {
      this.fd = fd;
      this.isEventfd = isEventfd;
      this.listener = listener;
      byte[] event = new byte[EVENT_BYTES];
      view(event).putInt(isEventfd ? EPOLLIN : EPOLLPRI).putLong(EVENT_BYTES - Long.BYTES, fd);
      if (Libc.epoll_ctl(epoll, EPOLL_CTL_ADD, fd, event) < 0) {
        KernelException failure = Libc.failure("wait for memory events");
        Libc.close(fd);
        throw failure;
      }
      sources.put(fd, this);
    }

    // Only the waiting thread closes, so that it never reads a number that was given out again.
    @Override
    public void cancel() {
      cancelled.add(this);
      wake();
    }
  }

  private final Kernel kernel;
  private final int epoll = Libc.epoll_create1(Libc.O_CLOEXEC);
  private final Map<Integer, Source> sources = new HashMap<>();
  private final Queue<Source> cancelled = new ConcurrentLinkedQueue<>();
  private final byte[] events = new byte[MOST_EVENTS * EVENT_BYTES];
  private final Source wakeUp = new Source(newEventfd(), true, () -> {});
  private final byte[] scratch = new byte[512];

  EpollNotifications(Kernel kernel) {
    this.kernel = kernel;
  }

  private static int newEventfd() {
    int fd = Libc.eventfd(0, Libc.O_CLOEXEC | Libc.O_NONBLOCK);
    if (fd < 0) {
      throw Libc.failure("create an eventfd");
    }
    return fd;
  }

  @Override
  public Subscription onChange(Path file, Runnable listener) {
    return new Source(Libc.openToRead(file), false, listener);
  }

  @Override
  public Subscription onEvent(String file, Map<Path, ?> cgroups, Runnable listener) {
    Source event = new Source(newEventfd(), true, listener);
    try {
      for (Path cgroup : cgroups.keySet()) {
        int control = Libc.openToRead(cgroup.resolve(file));
        try {
          String words = event.fd + " " + control + " " + cgroups.get(cgroup);
          kernel.write(cgroup.resolve("cgroup.event_control"), words.strip());
        } finally {
          Libc.close(control);
        }
      }
    } catch (KernelException e) {
      event.cancel();
      throw e;
    }
    return event;
  }

  @Override
  public void wake() {
    byte[] one = new byte[Long.BYTES];
    view(one).putLong(1);
    Libc.write(wakeUp.fd, one, one.length);
  }

  private static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
  }

  @Override
  public void await(Duration atMost) {
    for (Source source; (source = cancelled.poll()) != null; ) {
      if (sources.remove(source.fd, source)) {
        // A child that is being started has a copy, which would keep it in the set.
        Libc.epoll_ctl(epoll, EPOLL_CTL_DEL, source.fd, events);
        Libc.close(source.fd);
      }
    }
    int count =
        Libc.epoll_wait(epoll, events, MOST_EVENTS, (int) atMost.plusNanos(999_999).toMillis());
    if (count < 0 && Libc.errno() != Libc.EINTR) {
      throw Libc.failure("wait for memory events");
    }
    for (int i = 1; i <= count; i++) {
      Source source =
          Objects.requireNonNull(
              sources.get((int) view(events).getLong(i * EVENT_BYTES - Long.BYTES)));
      acknowledge(source);
      source.listener.run();
    }
  }

  private void acknowledge(Source source) {
    if (!source.isEventfd) {
      Libc.lseek(source.fd, 0, Libc.SEEK_SET);
    }
    if (Libc.read(source.fd, scratch, scratch.length) < 0 && !source.isEventfd) {
      cancelled.add(source); // Its cgroup is gone.
    }
  }
}
