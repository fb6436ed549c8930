package org.stepfence.proctrack.plan;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.OomPolicy;

/**
 * The limits of every level that a step touches. From the job down, each is the tightest of its own
 * and all above it. Empty means no limit. These are the limits at which the kernel kills; the
 * effective ones also heed where Slurm has it slow a job down.
 *
 * @param tasks by local id
 * @param jobHigh Slurm's {@code memory.high}, which we never write
 * @param stepHigh likewise for the step
 * @param swap what the job may use beyond its limit
 * @param promised the memory that each task was promised
 * @param share the memory that Slurm scheduled for the job, or else what it requested
 * @param stepShare the memory that Slurm scheduled for the step
 * @param tasksDivideStep whether each task has an equal part of the step's limit
 * @param stepEndsForTask whether {@code onOom} is the step only because one task cannot be ended
 *     alone
 * @param killsTasks whether a kill takes its task with it at once
 */
public record Plan(
    Optional<Limit> node,
    Optional<Limit> user,
    Optional<Limit> job,
    Optional<Limit> step,
    List<Optional<Limit>> tasks,
    Optional<Limit> jobHigh,
    Optional<Limit> stepHigh,
    Optional<Size> swap,
    boolean constrainCores,
    IdSet jobCpus,
    IdSet stepCpus,
    Optional<Integer> maxProcesses,
    Optional<Size> promised,
    OomPolicy onOom,
    boolean stepEndsForTask,
    boolean killsTasks,
    boolean report,
    Optional<Double> warnAtPercent,
    Optional<Size> share,
    Optional<Size> stepShare,
    boolean tasksDivideStep,
    Optional<MemorySignal> signal,
    List<Size> retrySizes) {

  public Optional<Limit> effectiveJob() {
    return Limit.tighter(jobHigh, job);
  }

  public Optional<Limit> effectiveStep() {
    return Limit.tighter(Limit.tighter(stepHigh, jobHigh), step);
  }

  public Optional<Limit> effectiveTask(int localId) {
    return Limit.tighter(tasks.get(localId), effectiveStep());
  }

  /** Whether some task has a limit of its own. */
  public boolean limitsTasks() {
    for (Optional<Limit> task : tasks) {
      if (task.isPresent() && task.get().kind() == LimitKind.TASK) {
        return true;
      }
    }
    return false;
  }

  /** Why the step cannot have its {@code --fence-min-task-mem}, if it cannot. */
  public Optional<String> unmetMinimum() {
    return Notices.unmetMinimum(this);
  }

  /** What a job is told if the site lets it use less than it asked for. */
  public Optional<String> capNotice(JobMemory allocated, JobSettings settings, String node) {
    return Notices.capped(allocated, settings, this, node);
  }

  /** What a step is told if it will end as a whole, where only a task was meant to. */
  public Optional<String> stepEndNotice(JobSettings settings) {
    return Notices.stepEndsForTask(settings, this);
  }

  /** One line for the log. */
  public String summary() {
    return "job "
        + describe(job)
        + " on CPUs "
        + jobCpus
        + ", step "
        + describe(step)
        + " on CPUs "
        + stepCpus
        + (limitsTasks() ? ", first task " + describe(tasks.get(0)) : "");
  }

  private static String describe(Optional<Limit> limit) {
    return limit.isEmpty() ? "unlimited" : limit.get().size() + " (" + limit.get().origin() + ")";
  }
}
