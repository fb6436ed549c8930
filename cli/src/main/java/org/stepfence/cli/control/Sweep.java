package org.stepfence.cli.control;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.output.Words;
import org.stepfence.proctrack.step.SweepTimer;
import org.stepfence.proctrack.step.Sweeper;

/** What a sweep did with each job that has no running step. */
public record Sweep(boolean dryRun, List<Job> jobs) {
  /**
   * One job on one node.
   *
   * @param pids the processes that it had left
   * @param cgroups the folders of our own tree that it had left
   * @param reason why it is in doubt or stuck, where that is known
   */
  public record Job(
      String node,
      long id,
      Sweeper.Verdict verdict,
      Set<Long> pids,
      List<String> cgroups,
      @Nullable String reason) {}

  public static Sweep run(Sweeper sweeper, Sweeper.SlurmController controller, boolean dryRun) {
    return of(dryRun, sweeper.sweep(sweeper.idleJobs(), controller, dryRun));
  }

  /** Sweeps again and again, until no job is left whose slurmstepd has died, or only stuck ones. */
  public static Sweep awaitingOrphans(Sweeper sweeper, Sweeper.SlurmController controller)
      throws InterruptedException {
    List<Sweeper.Outcome> settled = new ArrayList<>();
    for (Duration pause = SweepTimer.pauseAfter(Duration.ZERO);
        ;
        pause = SweepTimer.pauseAfter(pause)) {
      List<Sweeper.Outcome> round = sweeper.sweep(sweeper.orphanedJobs(), controller, false);
      boolean onlyStuck =
          !round.isEmpty()
              && round.stream().allMatch(job -> job.verdict() == Sweeper.Verdict.STUCK);
      if (onlyStuck || !sweeper.hasDeadSteps()) {
        settled.addAll(round);
        return of(false, settled);
      }
      round.stream().filter(job -> job.verdict() == Sweeper.Verdict.SWEPT).forEach(settled::add);
      Thread.sleep(pause.toMillis());
    }
  }

  private static Sweep of(boolean dryRun, List<Sweeper.Outcome> outcomes) {
    return new Sweep(dryRun, outcomes.stream().map(Sweep::job).toList());
  }

  private static Job job(Sweeper.Outcome outcome) {
    return new Job(
        outcome.node(),
        outcome.job(),
        outcome.verdict(),
        outcome.processes(),
        outcome.cgroups().stream().map(Path::toString).toList(),
        outcome.reason().orElse(null));
  }

  /** Whether no job is left in doubt or stuck. */
  public boolean isComplete() {
    return jobs.stream()
        .noneMatch(
            job ->
                job.verdict() == Sweeper.Verdict.IN_DOUBT
                    || job.verdict() == Sweeper.Verdict.STUCK);
  }

  public List<String> lines() {
    return jobs.isEmpty()
        ? List.of("Nothing to sweep.")
        : jobs.stream()
            .map(job -> job.node() + ": job " + job.id() + ": " + describe(job))
            .toList();
  }

  private static String describe(Job job) {
    String processes = Words.count(job.pids().size(), "process");
    String cgroups = Words.count(job.cgroups().size(), "cgroup") + " and its state";
    return switch (job.verdict()) {
      case SPARED -> "spared, since it is not over";
      case IN_DOUBT ->
          "left alone, since Slurm did not say whether it is over: "
              + job.reason()
              + "; sweep again when squeue works";
      case WOULD_SWEEP -> "over; would end " + processes + ", and remove " + cgroups;
      case SWEPT -> "over; ended " + processes + ", and removed " + cgroups;
      case STUCK ->
          "over, but "
              + Objects.requireNonNullElse(
                  job.reason(), "not all of its processes " + job.pids() + " and cgroups would go")
              + "; sweep again later";
    };
  }
}
