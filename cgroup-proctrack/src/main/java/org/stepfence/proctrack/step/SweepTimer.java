package org.stepfence.proctrack.step;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.state.JobFolder;

/** The node service's sweep: soon for a job whose slurmstepd died, and hourly for all the rest. */
public final class SweepTimer implements Runnable {
  /** A job with no batch or extern step here leaves a small file, which is worth few calls. */
  public static final Duration IDLE_JOBS_PERIOD = Duration.ofHours(1);

  private static final Logger LOG = LoggerFactory.getLogger(SweepTimer.class);
  private static final Duration PERIOD = Duration.ofSeconds(30);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);

  private final Supplier<Optional<Sweeper>> sweeper;
  private final Semaphore deaths = new Semaphore(0);

  /** The supplier has no sweeper while there has been no usable config. */
  public SweepTimer(Supplier<Optional<Sweeper>> sweeper) {
    this.sweeper = sweeper;
  }

  /** How long to wait before asking again about a job whose slurmstepd died. */
  public static Duration pauseAfter(Duration last) {
    return last.isZero()
        ? FIRST_PAUSE
        : Collections.min(List.of(last.multipliedBy(2), LONGEST_PAUSE));
  }

  /** A step's shim has gone away before the step's end. */
  public void stepDied() {
    deaths.release();
  }

  @Override
  public void run() {
    long allDue = System.nanoTime() + PERIOD.toNanos();
    Duration pause = PERIOD;
    try {
      while (true) {
        if (deaths.tryAcquire(pause.toMillis(), TimeUnit.MILLISECONDS)) {
          Thread.sleep(FIRST_PAUSE.toMillis()); // One sweep serves all that died together.
          deaths.drainPermits();
          pause = Duration.ZERO;
        }
        boolean all = System.nanoTime() - allDue >= 0;
        allDue = all ? System.nanoTime() + IDLE_JOBS_PERIOD.toNanos() : allDue;
        pause = sweep(all) ? pauseAfter(pause) : PERIOD;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Says whether to look again soon. */
  private boolean sweep(boolean all) {
    try {
      Optional<Sweeper> present = sweeper.get();
      if (present.isEmpty()) {
        return false;
      }
      List<JobFolder> jobs = all ? present.get().idleJobs() : present.get().orphanedJobs();
      List<Sweeper.Outcome> outcomes = present.get().sweep(jobs, Squeue::over, false);
      boolean inDoubt =
          !outcomes.isEmpty() && outcomes.get(0).verdict() == Sweeper.Verdict.IN_DOUBT;
      (inDoubt ? outcomes.subList(0, 1) : outcomes).forEach(SweepTimer::log);
      return !inDoubt && present.get().hasDeadSteps();
    } catch (RuntimeException e) {
      LOG.warn("the sweep failed, and runs again in {} s: {}", PERIOD.toSeconds(), e.toString());
      return false;
    }
  }

  /** Logs an outcome, if there is anything to say. */
  public static void log(Sweeper.Outcome outcome) {
    if (outcome.verdict() == Sweeper.Verdict.IN_DOUBT) {
      LOG.warn(
          "cannot learn whether job {} is over, so nothing is swept: {}",
          outcome.job(),
          outcome.reason().orElseThrow());
    } else if (outcome.verdict() == Sweeper.Verdict.STUCK) {
      LOG.warn(
          "job {} is over, but {}; 'stepfence sweep' tries again",
          outcome.job(),
          outcome
              .reason()
              .orElse("some of its processes " + outcome.processes() + " will not die"));
    } else if (!outcome.processes().isEmpty()) {
      LOG.info(
          "job {} is over: ended the {} processes that it left",
          outcome.job(),
          outcome.processes().size());
    }
  }
}
