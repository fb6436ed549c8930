package org.stepfence.proctrack.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** {@link Notifications} by poll(2). */
final class PollNotifications implements Notifications {
  private static final short POLLIN = 1;
  private static final short POLLPRI = 2;
  private static final int POLLFD_BYTES = 8;

  private final class Source implements Subscription {
    final int fd;
    final boolean isEventfd;
    final Runnable listener;
    volatile boolean cancelled;

    Source(int fd, boolean isEventfd, Runnable listener) {
      this.fd = fd;
      this.isEventfd = isEventfd;
      this.listener = listener;
      sources.add(this);
    }

    // Only the waiting thread closes, so that it never polls a number that was given out again.
    @Override
    public void cancel() {
      cancelled = true;
      wake();
    }
  }

  private final Kernel kernel;
  private final List<Source> sources = new ArrayList<>();
  private final Source wakeUp = new Source(newEventfd(), true, () -> {});
  private final byte[] scratch = new byte[512];

  PollNotifications(Kernel kernel) {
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
  public Subscription onOom(Collection<Path> cgroups, Runnable listener) {
    return onEvent(cgroups, "memory.oom_control", cgroup -> "", listener);
  }

  @Override
  public Subscription onUse(Map<Path, Long> lines, Runnable listener) {
    return onEvent(
        lines.keySet(), "memory.usage_in_bytes", cgroup -> " " + lines.get(cgroup), listener);
  }

  private Subscription onEvent(
      Collection<Path> cgroups, String file, Function<Path, String> argument, Runnable listener) {
    Source event = new Source(newEventfd(), true, listener);
    try {
      for (Path cgroup : cgroups) {
        int control = Libc.openToRead(cgroup.resolve(file));
        try {
          kernel.write(
              cgroup.resolve("cgroup.event_control"),
              event.fd + " " + control + argument.apply(cgroup));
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
    List<Source> polled = new ArrayList<>();
    for (Source source : List.copyOf(sources)) {
      if (source.cancelled) {
        Libc.close(source.fd);
        sources.remove(source);
      } else {
        polled.add(source);
      }
    }
    byte[] array = new byte[POLLFD_BYTES * polled.size()];
    ByteBuffer pollfds = view(array);
    for (Source source : polled) {
      pollfds.putInt(source.fd).putShort(source.isEventfd ? POLLIN : POLLPRI).putShort((short) 0);
    }
    int millis = (int) atMost.plusNanos(999_999).toMillis();
    if (Libc.poll(array, polled.size(), millis) < 0 && Libc.errno() != Libc.EINTR) {
      throw Libc.failure("wait for memory events");
    }
    for (int i = 0; i < polled.size(); i++) {
      if (pollfds.getShort(POLLFD_BYTES * i + 6) != 0) {
        acknowledge(polled.get(i));
        polled.get(i).listener.run();
      }
    }
  }

  private void acknowledge(Source source) {
    if (!source.isEventfd) {
      Libc.lseek(source.fd, 0, Libc.SEEK_SET);
    }
    if (Libc.read(source.fd, scratch, scratch.length) < 0 && !source.isEventfd) {
      source.cancelled = true; // Its cgroup is gone.
    }
  }
}
