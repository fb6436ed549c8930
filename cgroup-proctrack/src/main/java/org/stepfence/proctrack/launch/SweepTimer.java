package org.stepfence.proctrack.launch;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.stepfence.proctrack.kernel.Log;

/**
 * Sweeps again and again: soon while something is unsettled, and in the node service also twice a
 * minute, with the jobs that only have state once an hour.
 */
public final class SweepTimer {
  /** A job with no batch or extern step here leaves a small file, which is worth few calls. */
  static final Duration IDLE_JOBS_PERIOD = Duration.ofHours(1);

  private static final Log LOG = new Log(SweepTimer.class);
  private static final Duration PERIOD = Duration.ofSeconds(30);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

  /** The passing of time. */
  interface Time {
    default long nanos() {
      return System.nanoTime();
    }

    /** Says whether it took a permit before the time was up. */
    default boolean await(Semaphore wakeUps, Duration atMost) throws InterruptedException {
      return wakeUps.tryAcquire(atMost.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** One sweep, which says whether it has settled everything. */
  interface Round {
    boolean run(boolean allIdleJobs);
  }

  private final Semaphore wakeUps = new Semaphore(0);
  private final AtomicBoolean suspectsDeadSteps = new AtomicBoolean(true);
  private final Time time;

  public SweepTimer() {
    this(new Time() {});
  }

  SweepTimer(Time time) {
    this.time = time;
  }

  /** A step's shim has gone away before the step's end, or a job has left something to remove. */
  public void wake() {
    suspectsDeadSteps.set(true);
    wakeUps.release();
  }

  /** Runs until interrupted. There is no sweeper while there has been no usable config. */
  public void serve(Supplier<Optional<Sweeper>> sweeper, Sweeper.SlurmController controller) {
    serve(
        all -> {
          Optional<Sweeper> present = sweeper.get();
          if (present.isEmpty()) {
            return true;
          }
          Sweep sweep = present.get().sweep(all, controller, false);
          sweep.log();
          // Whoever serves a step says when it dies, so a routine sweep need not read them all.
          boolean suspects = suspectsDeadSteps.getAndSet(false) || !sweep.jobs().isEmpty();
          boolean settled =
              suspects ? present.get().isSettled(sweep) : !present.get().awaitsRemoval();
          suspectsDeadSteps.compareAndSet(false, !settled);
          return settled;
        });
  }

  void serve(Round round) {
    try {
      repeat(all -> survive(round, all), true);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static boolean survive(Round round, boolean all) {
    try {
      return round.run(all);
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("the sweep failed, and runs again in {} s: {}", PERIOD.toSeconds(), e.toString());
      return true;
    }
  }

  /** Sweeps until all is settled, and gives the sum of what was done. */
  public Sweep settle(Sweeper sweeper, Sweeper.SlurmController controller)
      throws InterruptedException {
    Sweep[] sum = {new Sweep(false, List.of(), List.of())};
    repeat(
        all -> {
          Sweep sweep = sweeper.sweep(false, controller, false);
          sum[0] = sum[0].then(sweep);
          return sweeper.isSettled(sweep);
        },
        false);
    return sum[0];
  }

  void repeat(Round round, boolean forEver) throws InterruptedException {
    long allDue = time.nanos() + PERIOD.toNanos();
    Duration pause = FIRST_PAUSE;
    while (true) {
      boolean all = time.nanos() - allDue >= 0;
      allDue = all ? time.nanos() + IDLE_JOBS_PERIOD.toNanos() : allDue;
      boolean settled = round.run(all);
      if (settled && !forEver) {
        return;
      }
      if (time.await(wakeUps, settled ? PERIOD : pause)) {
        time.await(new Semaphore(0), FIRST_PAUSE); // One sweep serves all that end together.
        wakeUps.drainPermits();
        pause = FIRST_PAUSE;
      } else {
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
      }
    }
  }
}
