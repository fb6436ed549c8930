package org.stepfence.lab;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a condition. The deadline only ends a hang: it never measures speed. */
public final class Await {
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("lab.patience", 180));

  private Await() {}

  public static void until(String what, BooleanSupplier condition) {
    until(what, PATIENCE, condition);
  }

  static void until(String what, Duration patience, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      long waited = System.nanoTime() - start;
      if (waited > patience.toNanos()) {
        throw new AssertionError("waited " + patience.toSeconds() + " s for " + what);
      }
      LockSupport.parkNanos(Math.min(500_000_000, 5_000_000 + waited / 20));
    }
  }
}
