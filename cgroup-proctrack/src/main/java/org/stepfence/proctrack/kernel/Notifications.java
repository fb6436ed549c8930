package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** The kernel's notifications of memory events. One thread subscribes and waits. */
public interface Notifications {
  /** Any thread may cancel one. */
  interface Subscription {
    void cancel();
  }

  /** cgroup v2: any change of a file such as {@code memory.events}. */
  Subscription onChange(Path file, Runnable listener);

  /** cgroup v1: an event of this file in one of these cgroups, each with the kernel's argument. */
  Subscription onEvent(String file, Map<Path, ?> cgroups, Runnable listener);

  /** Runs the listeners that have news. It may return with none before the time is up. */
  void await(Duration atMost);

  /** From any thread: ends the present or the next wait. */
  void wake();
}
