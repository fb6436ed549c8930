package org.stepfence.proctrack.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.JobRules;
import org.stepfence.proctrack.config.Key;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.config.TaskMemory;

/** Decides a step's limits. The job's never depend on the step, nor the user's on the job. */
public final class Planner {
  private static final String ALLOCATED = "allocated by Slurm";

  private Planner() {}

  public static Plan plan(
      Allocation allocation, JobRules rules, Request request, ExistingLimits existing) {
    Optional<Limit> node =
        ruled(rules.allJobsCap(existing.ram()), LimitKind.NODE_CAP, rules, Key.ALL_JOBS_MEMORY_CAP);
    Optional<Limit> user =
        ruled(
            rules.size(Key.USER_MEMORY_QUOTA), LimitKind.USER_QUOTA, rules, Key.USER_MEMORY_QUOTA);
    Optional<Limit> job =
        Limit.tighter(jobLimit(allocation.jobMemory(), rules, existing), Limit.tighter(user, node));
    Optional<Limit> step = Limit.tighter(stepLimit(allocation.stepMemory(), existing), job);
    Optional<Limit> jobHigh =
        high(allocation.jobMemory().size(), existing.slurmJobHigh(), LimitKind.JOB);
    Optional<Limit> stepHigh =
        high(allocation.stepMemory().size(), existing.slurmStepHigh(), LimitKind.STEP);
    Optional<Limit> shared = Limit.tighter(Limit.tighter(stepHigh, jobHigh), step);
    OomPolicy onOom = onOom(allocation, rules, request);
    boolean hasRanks =
        allocation.stepId() instanceof StepId.Numbered && !allocation.launcherDaemon();
    List<Optional<Limit>> tasks = new ArrayList<>();
    for (int rank : allocation.ranks()) {
      tasks.add(
          hasRanks
              ? Limit.tighter(taskLimit(rank, allocation, shared, rules, request), step)
              : step);
    }
    return new Plan(
        node,
        user,
        job,
        step,
        tasks,
        jobHigh,
        stepHigh,
        smaller(rules.swapCap(existing.ownTree()), existing.slurmSwap()),
        rules.constrainCores(),
        allocation.jobCores().cpus(),
        allocation.stepCores().cpus(),
        rules.maxProcesses(),
        hasRanks ? request.minTaskMemory() : Optional.empty(),
        onOom,
        killsTasks(allocation.stepId(), onOom),
        request.report().orElse(rules.report()),
        rules.warnAtPercent(),
        allocation.jobMemory().size());
  }

  private static Optional<Limit> jobLimit(
      JobMemory memory, JobRules rules, ExistingLimits existing) {
    Optional<Limit> limit =
        memory.size().isPresent()
            ? allocated(memory.size(), existing.slurmJobLimit(), LimitKind.JOB)
            : cap(rules, Key.DEFAULT_MEMORY_PER_CPU);
    limit = Limit.tighter(limit, cap(rules, Key.JOB_MEMORY_CAP_PER_NODE));
    limit = Limit.tighter(limit, cap(rules, Key.JOB_MEMORY_CAP_PER_CPU));
    return Limit.tighter(limit, cap(rules, Key.JOB_MEMORY_CAP_TOTAL));
  }

  private static Optional<Limit> stepLimit(StepMemory memory, ExistingLimits existing) {
    return allocated(memory.size(), existing.slurmStepLimit(), LimitKind.STEP);
  }

  // Slurm's own figure stands where it wrote one: it has AllowedRAMSpace and MinRAMSpace in it.
  private static Optional<Limit> allocated(
      Optional<Size> allocation, Optional<Size> slurms, LimitKind kind) {
    return allocation.isEmpty()
        ? Optional.empty()
        : Optional.of(new Limit(slurms.orElse(allocation.get()), kind, ALLOCATED));
  }

  private static Optional<Limit> high(
      Optional<Size> allocation, Optional<Size> slurms, LimitKind kind) {
    return slurms.isEmpty() ? Optional.empty() : allocated(allocation, slurms, kind);
  }

  /** Whether the tasks' limits depend on their ranks. */
  public static boolean needsRanks(JobRules rules, Request request) {
    return request.taskMemory().orElse(rules.defaultTaskMemory())
            instanceof TaskMemory.ByRank byRank
        && byRank.sizes().size() > 1;
  }

  private static Optional<Limit> cap(JobRules rules, Key key) {
    Optional<Size> size = rules.size(key);
    if (size.isPresent() && key != Key.JOB_MEMORY_CAP_PER_NODE) {
      JobRules.Cpus cpus = rules.cpus().orElseThrow();
      double factor = key == Key.JOB_MEMORY_CAP_TOTAL ? Math.max(1, cpus.total()) : 1;
      double bytes = (double) size.get().bytes() * Math.max(1, cpus.onNode()) / factor;
      size = Optional.of(new Size(Math.min(Size.LARGEST, (long) bytes)));
    }
    return ruled(size, LimitKind.SITE_CAP, rules, key);
  }

  private static Optional<Limit> ruled(
      Optional<Size> size, LimitKind kind, JobRules rules, Key key) {
    return size.isEmpty()
        ? Optional.empty()
        : Optional.of(new Limit(size.get(), kind, rules.origin(key)));
  }

  private static Optional<Limit> taskLimit(
      int rank, Allocation allocation, Optional<Limit> step, JobRules rules, Request request) {
    boolean asked = request.taskMemory().isPresent();
    TaskMemory memory = asked ? request.taskMemory().get() : rules.defaultTaskMemory();
    Size size;
    if (memory instanceof TaskMemory.ByRank byRank) {
      size = byRank.of(rank);
    } else if (memory == TaskMemory.Word.SHARE && step.isPresent()) {
      size = new Size(step.get().size().bytes() / allocation.ranks().size());
    } else {
      return Optional.empty();
    }
    return Optional.of(
        new Limit(
            size,
            LimitKind.TASK,
            asked ? "--fence-task-mem" : rules.origin(Key.DEFAULT_TASK_MEMORY)));
  }

  private static Optional<Size> smaller(Optional<Size> a, Optional<Size> b) {
    return a.isPresent() && (b.isEmpty() || a.get().compareTo(b.get()) < 0) ? a : b;
  }

  private static OomPolicy onOom(Allocation allocation, JobRules rules, Request request) {
    OomPolicy policy = rules.onOom().stricter(request.onOom().orElse(OomPolicy.PROCESS));
    // The extern step has no task, and Slurm needs it for as long as the job lives.
    if (allocation.stepId() == StepId.Special.EXTERN && policy != OomPolicy.JOB) {
      return OomPolicy.PROCESS;
    }
    // A daemon's one task is all of the node's ranks. A command's name must not soften the site's
    // rule.
    if (allocation.launcherDaemon() && policy == OomPolicy.TASK) {
      return rules.onOom() == OomPolicy.TASK ? OomPolicy.STEP : OomPolicy.PROCESS;
    }
    return policy;
  }

  // When its job is ended, a batch script gets Slurm's SIGTERM first, so that its traps can run.
  private static boolean killsTasks(StepId step, OomPolicy policy) {
    return policy == OomPolicy.JOB
        ? step != StepId.Special.BATCH && step != StepId.Special.EXTERN
        : policy != OomPolicy.PROCESS;
  }
}
