package org.stepfence.proctrack.kernel;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waiting for a condition that nothing announces, with a deadline. */
public final class Poll {
  private static final long LONGEST_PAUSE_NANOS = 20_000_000;

  private Poll() {}

  /** Whether the condition came true in time. It is tried at once, then ever less often. */
  public static boolean until(Duration atMost, BooleanSupplier condition) {
    long deadline = System.nanoTime() + atMost.toNanos();
    for (long pause = 100_000;
        !condition.getAsBoolean();
        pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
      if (System.nanoTime() - deadline >= 0 || Thread.currentThread().isInterrupted()) {
        return false;
      }
      LockSupport.parkNanos(pause);
    }
    return true;
  }
}
