package org.stepfence.proctrack.node;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.proctrack.state.JobFolder;

/** The node service's sweep, for jobs whose epilog never ran or could not finish. */
public final class SweepTimer implements Runnable {
  private static final Logger LOG = LoggerFactory.getLogger(SweepTimer.class);
  private static final Duration PERIOD = Duration.ofSeconds(30);
  // An allocation that idles between steps is normal, and not worth an RPC from every node each
  // time.
  private static final int ROUNDS_FOR_IDLE_JOBS = 120;

  private final Supplier<Optional<Sweeper>> sweeper;

  /** The supplier has no sweeper while there has been no usable config. */
  public SweepTimer(Supplier<Optional<Sweeper>> sweeper) {
    this.sweeper = sweeper;
  }

  @Override
  public void run() {
    for (int round = 0; !Thread.currentThread().isInterrupted(); round++) {
      LockSupport.parkNanos(PERIOD.toNanos());
      boolean all = round % ROUNDS_FOR_IDLE_JOBS == 0;
      try {
        sweeper.get().ifPresent(present -> sweep(present, all));
      } catch (RuntimeException e) {
        LOG.warn("the sweep failed, and runs again in {} s: {}", PERIOD.toSeconds(), e.toString());
      }
    }
  }

  private static void sweep(Sweeper sweeper, boolean all) {
    for (JobFolder job : sweeper.idleJobs()) {
      if (all || !job.steps().isEmpty()) {
        Sweeper.Outcome outcome = sweeper.sweep(job, Squeue::isOver, false);
        log(outcome);
        if (outcome.verdict() == Sweeper.Verdict.IN_DOUBT) {
          return;
        }
      }
    }
  }

  /** Logs an outcome, if there is anything to say. */
  public static void log(Sweeper.Outcome outcome) {
    if (outcome.doubt().isPresent()) {
      LOG.warn(
          "cannot learn whether job {} is over, so nothing is swept: {}",
          outcome.job(),
          outcome.doubt().get());
    } else if (outcome.verdict() == Sweeper.Verdict.STUCK) {
      LOG.warn(
          "job {} is over, but some of its processes {} will not die; 'stepfence sweep' tries again",
          outcome.job(),
          outcome.processes());
    } else if (!outcome.processes().isEmpty()) {
      LOG.info(
          "job {} is over: ended the {} processes that it left",
          outcome.job(),
          outcome.processes().size());
    }
  }
}
