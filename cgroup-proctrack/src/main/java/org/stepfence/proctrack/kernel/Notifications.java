package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;

/** The kernel's notifications of memory events. One thread subscribes and waits. */
public interface Notifications {
  /** Any thread may cancel one. */
  interface Subscription {
    void cancel();
  }

  /** cgroup v2: any change of a file such as {@code memory.events}. */
  Subscription onChange(Path file, Runnable listener);

  /** cgroup v1: one of these cgroups, or one above, is about to have a process killed. */
  Subscription onOom(Collection<Path> cgroups, Runnable listener);

  /** cgroup v1: one of these cgroups has crossed its number of bytes, in either direction. */
  Subscription onUse(Map<Path, Long> lines, Runnable listener);

  /** Runs the listeners that have news. It may return with none before the time is up. */
  void await(Duration atMost);

  /** From any thread: ends the present or the next wait. */
  void wake();
}
