package org.stepfence.proctrack.launch;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.leftovers.Remover.Removal;

/** What a sweep did with each job that has no running step, and with users' shared memory. */
public record Sweep(boolean dryRun, List<OfJob> jobs, List<Removal> leftovers) {
  private static final Log LOG = new Log(Sweep.class);

  /** What became of a job. */
  public enum Result {
    /** Slurm does not say that it is over, or a step has just started. */
    SPARED,
    /** The controller could not be asked. */
    IN_DOUBT,
    WOULD_SWEEP,
    SWEPT,
    /** Something would not die or go; the next sweep tries again. */
    STUCK
  }

  /**
   * One job on one node.
   *
   * @param pids the processes that it had left
   * @param cgroups the folders of our own tree that it had left
   * @param reason why it is in doubt or stuck, where that is known
   */
  public record OfJob(
      String node,
      long id,
      Result verdict,
      Set<Long> pids,
      List<String> cgroups,
      @Nullable String reason) {
    static OfJob untouched(Job job, Result result, @Nullable String reason) {
      return new OfJob(job.node(), job.id(), result, Set.of(), List.of(), reason);
    }

    /** Logs it, if there is anything to say. */
    public void log() {
      if (verdict == Result.IN_DOUBT) {
        LOG.warn("cannot learn whether job {} is over, so nothing is swept: {}", id, reason);
      } else if (verdict == Result.STUCK) {
        LOG.warn(
            "job {} is over, but {}; 'stepfence sweep' tries again",
            id,
            reason != null ? reason : "some of its processes " + pids + " will not die");
      } else if (!pids.isEmpty()) {
        LOG.info("job {} is over: ended the {} processes that it left", id, pids.size());
      }
    }
  }

  /** Whether nothing is left in doubt or stuck. */
  public boolean isComplete() {
    return jobs.stream()
            .noneMatch(job -> job.verdict == Result.IN_DOUBT || job.verdict == Result.STUCK)
        && leftovers.stream().allMatch(Removal::isComplete);
  }

  boolean isOnlyStuck() {
    return !jobs.isEmpty() && jobs.stream().allMatch(job -> job.verdict == Result.STUCK);
  }

  /** What this sweep finished, and then all of the next. */
  public Sweep then(Sweep next) {
    return new Sweep(
        dryRun,
        Stream.concat(jobs.stream().filter(job -> job.verdict == Result.SWEPT), next.jobs.stream())
            .toList(),
        Stream.concat(
                leftovers.stream().filter(removal -> removal.reason() == null),
                next.leftovers.stream())
            .toList());
  }

  void log() {
    // One doubt stands for all, since the controller is asked once.
    jobs.stream().filter(job -> job.verdict == Result.IN_DOUBT).limit(1).forEach(OfJob::log);
    jobs.stream().filter(job -> job.verdict != Result.IN_DOUBT).forEach(OfJob::log);
    for (Removal removal : leftovers) {
      if (removal.isComplete()) {
        LOG.info("{}", removal.line(dryRun));
      } else {
        LOG.warn("{}", removal.line(dryRun));
      }
    }
  }
}
