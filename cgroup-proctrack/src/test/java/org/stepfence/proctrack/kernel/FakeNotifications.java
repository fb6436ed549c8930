package org.stepfence.proctrack.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Notifies when a test changes a file of a {@link FakeKernel}. */
final class FakeNotifications implements Notifications {
  private final Map<Runnable, Set<Path>> files = new HashMap<>();
  private final Set<Runnable> due = new LinkedHashSet<>();
  private boolean woken;

  synchronized void changed(Path file) {
    files.forEach(
        (listener, watched) -> {
          if (watched.contains(file)) {
            due.add(listener);
            wake();
          }
        });
  }

  @Override
  public Subscription onChange(Path file, Runnable listener) {
    return subscribe(Set.of(file), listener);
  }

  @Override
  public Subscription onEvent(String file, Map<Path, ?> cgroups, Runnable listener) {
    return subscribe(
        cgroups.keySet().stream().map(cgroup -> cgroup.resolve(file)).collect(Collectors.toSet()),
        listener);
  }

  private synchronized Subscription subscribe(Set<Path> watched, Runnable listener) {
    files.put(listener, watched);
    return () -> {
      synchronized (this) {
        files.remove(listener);
      }
    };
  }

  @Override
  @SuppressWarnings("WaitNotInLoop") // It may return early.
  public synchronized void await(Duration atMost) {
    try {
      if (!woken) {
        TimeUnit.NANOSECONDS.timedWait(this, atMost.toNanos());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    woken = false;
    due.forEach(Runnable::run);
    due.clear();
  }

  @Override
  public synchronized void wake() {
    woken = true;
    notifyAll();
  }
}
