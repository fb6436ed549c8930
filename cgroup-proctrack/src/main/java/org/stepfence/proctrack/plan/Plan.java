package org.stepfence.proctrack.plan;

import java.util.List;
import java.util.Optional;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.plan.Request.MemorySignal;

/**
 * The limits of every level that a step touches. From the job down, each is the tightest of its own
 * and all above it. Empty means no limit. These are the limits at which the kernel kills; the
 * effective ones also heed where a job is slowed down or starts to borrow.
 *
 * @param tasks by local id
 * @param jobHigh Slurm's {@code memory.high}; or the allocation of a job that may borrow
 * @param stepHigh likewise for the step
 * @param swap what the job may use beyond its limit
 * @param promised the memory that each task was promised
 * @param share the memory that Slurm scheduled for the job, or else what it requested; for a sized
 *     job, what it would have scheduled
 * @param stepShare likewise for the step
 * @param reservation the part of the share that Slurm has set aside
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
    Optional<Size> reservation,
    boolean tasksDivideStep,
    Optional<MemorySignal> signal,
    List<Size> retrySizes,
    Optional<Loan> loan,
    Optional<Total> total) {

  /** The job may use more than its reservation, up to its limit, while the pool has room. */
  public record Loan(Size reservation, Limit pool) {}

  /**
   * A cap on the sum of the job's nodes, and this node's part of it.
   *
   * @param addsUp whether this node may hold more than its part
   */
  public record Total(Limit cap, Size part, boolean addsUp) {}

  public boolean isSized() {
    return !reservation.equals(share);
  }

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
    return tasks.stream().flatMap(Optional::stream).anyMatch(task -> task.kind() == LimitKind.TASK);
  }

  /** The task's effective limit, if that is its own. */
  public Optional<Limit> ownLimitOf(int localId) {
    return effectiveTask(localId).filter(limit -> limit.kind() == LimitKind.TASK);
  }

  /** Why the step cannot have its {@code --fence-min-task-mem}, if it cannot. */
  public Optional<String> unmetMinimum() {
    if (promised.isEmpty()) {
      return Optional.empty();
    }
    Size each = promised.get();
    Optional<Limit> atFault = effectiveStep();
    long left = atFault.isEmpty() ? Long.MAX_VALUE : atFault.get().size().bytes() / tasks.size();
    String sharing =
        tasks.size() == 1 ? "" : ", shared by " + tasks.size() + " tasks on this node,";
    for (Optional<Limit> task : tasks) {
      if (task.isPresent() && task.get().size().bytes() < left) {
        atFault = task;
        left = task.get().size().bytes();
        sharing = "";
      }
    }
    // Rounded as limits are, so that a limit of the very size that was asked for keeps the promise.
    if (left >= new Limit(each, LimitKind.TASK, "").size().bytes()) {
      return Optional.empty();
    }
    Limit limit = atFault.orElseThrow();
    return Optional.of(
        "cannot start the step: --fence-min-task-mem asks for "
            + each
            + " per task, but "
            + limit
            + sharing
            + " leaves "
            + new Size(left)
            + ". "
            + limit.recorded().advice());
  }

  /** What a step is told if it will end as a whole, where only a task was meant to. */
  public Optional<String> stepEndNotice(JobSettings settings) {
    if (!stepEndsForTask) {
      return Optional.empty();
    }
    boolean sitesRule = settings.get(Setting.ON_OOM) == OomPolicy.TASK;
    return Optional.of(
        "a kill for memory will end the whole step, and not only one task as "
            + (sitesRule
                ? LimitRecord.forUsers(settings.origin(Setting.ON_OOM))
                : "--fence-oom=task")
            + " asks, since Slurm does not keep the tasks apart here. "
            + (sitesRule
                ? "Ask"
                : "To end only the killed process, use --fence-oom=process; or ask")
            + " your admins for task/cgroup with ConstrainRAMSpace=yes.");
  }

  /** What a job is told if the site lets it use less than it asked for. */
  public Optional<String> capNotice(JobMemory allocated, JobSettings settings, String node) {
    // Without the factor, a request that Slurm does not schedule sets no limit to fall short of.
    Optional<Size> asked =
        settings.get(Setting.REQUESTED_MEMORY_FACTOR).isPresent()
            ? share
            : allocated.size().map(settings::asAsked);
    if (asked.isEmpty() || job.isEmpty()) {
      return Optional.empty();
    }
    Limit limit = job.get();
    if (limit.kind() == LimitKind.JOB || limit.size().compareTo(asked.get()) >= 0) {
      return Optional.empty();
    }
    return Optional.of(
        "this job asked for "
            + asked.get()
            + " on "
            + node
            + ", but "
            + limit
            + " lets it use less.");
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
