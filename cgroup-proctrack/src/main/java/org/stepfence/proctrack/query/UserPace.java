package org.stepfence.proctrack.query;

import java.io.Closeable;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Holds the answers to each user's questions to a tenth of a core, by making that user wait.
 * Whoever asks now and then never waits.
 */
final class UserPace {
  /** One for the socket and the status steps together, since both cost this JVM's time. */
  static final UserPace OF_THIS_JVM =
      new UserPace(
          System::nanoTime, () -> ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime());

  /** Work is paid off in this many times its CPU time. */
  private static final int PRICE = 10;

  /** A user waits only for the debt beyond this, which is two seconds of work. */
  private static final long CREDIT = Duration.ofSeconds(20).toNanos();

  /** So that one long report does not shut its user out for minutes. */
  private static final long LONGEST_WAIT = Duration.ofSeconds(10).toNanos();

  private final LongSupplier clock;
  private final LongSupplier threadsCpuTime;

  /** When each user's debt will be paid off. */
  private final Map<Long, Long> paidAt = new HashMap<>();

  /** Both count nanoseconds. */
  UserPace(LongSupplier clock, LongSupplier threadsCpuTime) {
    this.clock = clock;
    this.threadsCpuTime = threadsCpuTime;
  }

  /** Waits as long as the user has to. Close the turn on the same thread, once its work is done. */
  Closeable awaitTurn(long uid) throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(waitOf(uid).toNanos());
    long before = threadsCpuTime.getAsLong();
    return () -> charge(uid, threadsCpuTime.getAsLong() - before);
  }

  synchronized Duration waitOf(long uid) {
    long now = clock.getAsLong();
    return Duration.ofNanos(Math.max(0, paidAt.getOrDefault(uid, now) - now - CREDIT));
  }

  synchronized void charge(long uid, long cpuNanos) {
    long now = clock.getAsLong();
    paidAt.values().removeIf(time -> time - now < 0);
    long debt = paidAt.getOrDefault(uid, now) - now + PRICE * cpuNanos;
    paidAt.put(uid, now + Math.min(debt, CREDIT + LONGEST_WAIT));
  }
}
