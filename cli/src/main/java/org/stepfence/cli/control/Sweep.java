package org.stepfence.cli.control;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.output.Words;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.node.Sweeper;
import org.stepfence.proctrack.state.JobFolder;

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
    List<Job> jobs = new ArrayList<>();
    Optional<String> doubt = Optional.empty();
    for (JobFolder folder : sweeper.idleJobs()) {
      // A silent controller is waited for once, not once for each job.
      Job job =
          doubt.isPresent()
              ? untouched(folder, Sweeper.Verdict.IN_DOUBT, doubt.get())
              : sweep(sweeper, folder, controller, dryRun);
      if (job.verdict() == Sweeper.Verdict.IN_DOUBT) {
        doubt = Optional.ofNullable(job.reason());
      }
      jobs.add(job);
    }
    return new Sweep(dryRun, jobs);
  }

  private static Job sweep(
      Sweeper sweeper, JobFolder folder, Sweeper.SlurmController controller, boolean dryRun) {
    try {
      Sweeper.Outcome outcome = sweeper.sweep(folder, controller, dryRun);
      return new Job(
          outcome.node(),
          outcome.job(),
          outcome.verdict(),
          outcome.processes(),
          outcome.cgroups().stream().map(Path::toString).toList(),
          outcome.doubt().orElse(null));
    } catch (KernelException e) {
      return untouched(folder, Sweeper.Verdict.STUCK, e.getMessage());
    }
  }

  private static Job untouched(JobFolder folder, Sweeper.Verdict verdict, @Nullable String reason) {
    return new Job(folder.node(), folder.id(), verdict, Set.of(), List.of(), reason);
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
