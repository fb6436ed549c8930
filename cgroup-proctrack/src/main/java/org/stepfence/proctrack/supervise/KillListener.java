package org.stepfence.proctrack.supervise;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.stepfence.proctrack.kernel.Notifications;

/** The thread that waits for the kernel's word on kills, for all of this JVM's steps. */
final class KillListener implements Runnable {
  // v1 speaks before it kills, and does not say in which step. So we look, ever less often, for a
  // while.
  private static final Duration V1_VIGIL = Duration.ofSeconds(2);
  private static final Duration IDLE = Duration.ofHours(1);

  private final Notifications<StepWatch> notifications;
  private final boolean isV2;
  private final Map<StepWatch, Long> notifiedAtNanos = new HashMap<>();

  KillListener(Notifications<StepWatch> notifications, boolean isV2) {
    this.notifications = notifications;
    this.isV2 = isV2;
  }

  @Override
  public void run() {
    while (!Thread.currentThread().isInterrupted()) {
      for (StepWatch watch : notifications.await(pause())) {
        notifiedAtNanos.put(watch, System.nanoTime());
      }
      for (StepWatch watch : notifiedAtNanos.keySet()) {
        Watcher.guarded(watch, watch::notified);
      }
      notifiedAtNanos.values().removeIf(at -> isV2 || System.nanoTime() - at > V1_VIGIL.toNanos());
    }
  }

  private Duration pause() {
    if (notifiedAtNanos.isEmpty()) {
      return IDLE;
    }
    long sinceLatest = System.nanoTime() - Collections.max(notifiedAtNanos.values());
    return Duration.ofNanos(sinceLatest / 8).plusMillis(1);
  }
}
