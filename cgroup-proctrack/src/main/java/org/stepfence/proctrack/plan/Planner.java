package org.stepfence.proctrack.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.SizeOrPercent;
import org.stepfence.proctrack.config.TaskMemory;
import org.stepfence.spi.Slurm;

/** Decides a step's limits. The job's never depend on the step, nor the user's on the job. */
public final class Planner {
  /** The origin of a limit that is the allocation. */
  public static final String ALLOCATED = "allocated by Slurm";

  private Planner() {}

  public static Plan plan(
      Allocation allocation, JobSettings settings, Request request, ExistingLimits existing) {
    Optional<Limit> node = nodeCap(settings, existing.ram());
    Optional<Limit> user =
        ruled(
            settings.get(Setting.USER_MEMORY_QUOTA),
            LimitKind.USER_QUOTA,
            settings,
            Setting.USER_MEMORY_QUOTA);
    Optional<Limit> job =
        Limit.tighter(
            jobLimit(allocation.jobMemory(), settings, existing), Limit.tighter(user, node));
    Optional<Limit> step = Limit.tighter(stepLimit(allocation.stepMemory(), existing), job);
    Optional<Limit> jobHigh =
        high(allocation.jobMemory().size(), existing.slurmJobHigh(), LimitKind.JOB);
    Optional<Limit> stepHigh =
        high(allocation.stepMemory().size(), existing.slurmStepHigh(), LimitKind.STEP);
    Optional<Limit> shared = Limit.tighter(Limit.tighter(stepHigh, jobHigh), step);
    OomPolicy wanted = onOom(allocation, settings, request);
    // Only its cgroup says which processes are a task's.
    boolean stepEndsForTask = wanted == OomPolicy.TASK && existing.tasksShareCgroup();
    OomPolicy onOom = stepEndsForTask ? OomPolicy.STEP : wanted;
    boolean hasRanks =
        allocation.stepId() instanceof StepId.Numbered && !allocation.launcherDaemon();
    List<Optional<Limit>> tasks = new ArrayList<>();
    for (int rank : allocation.ranks()) {
      tasks.add(
          hasRanks
              ? Limit.tighter(taskLimit(rank, allocation, shared, settings, request), step)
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
        swap(settings, existing),
        settings.get(Setting.CONSTRAIN_CORES),
        allocation.jobCores().cpus(),
        allocation.stepCores().cpus(),
        settings.get(Setting.MAX_PROCESSES),
        hasRanks ? request.minTaskMemory() : Optional.empty(),
        onOom,
        stepEndsForTask,
        killsTasks(allocation.stepId(), onOom),
        request.report().orElse(settings.get(Setting.REPORT)),
        settings.get(Setting.WARN_AT),
        allocation.jobMemory().size().isPresent()
            ? allocation.jobMemory().size()
            : settings.requestedMemory(),
        allocation.stepMemory().size(),
        hasRanks
            && request.taskMemory().orElse(settings.get(Setting.DEFAULT_TASK_MEMORY))
                == TaskMemory.Word.SHARE,
        request.signal(),
        request.retrySizes());
  }

  private static Optional<Limit> nodeCap(JobSettings settings, Supplier<Size> ram) {
    Optional<SizeOrPercent> cap = settings.get(Setting.ALL_JOBS_MEMORY_CAP);
    return cap.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Limit(
                cap.get().of(ram),
                LimitKind.NODE_CAP,
                settings.origin(Setting.ALL_JOBS_MEMORY_CAP)));
  }

  private static Optional<Size> swap(JobSettings settings, ExistingLimits existing) {
    return existing.ownTree() || settings.isSet(Setting.SWAP_CAP)
        ? smaller(settings.get(Setting.SWAP_CAP), existing.slurmSwap())
        : existing.slurmSwap();
  }

  private static Optional<Limit> jobLimit(
      JobMemory memory, JobSettings settings, ExistingLimits existing) {
    Optional<Limit> limit =
        memory.size().isPresent()
            ? allocated(memory.size(), existing.slurmJobLimit(), LimitKind.JOB)
            : unallocated(settings);
    limit = Limit.tighter(limit, cap(settings, Setting.JOB_MEMORY_CAP_PER_NODE));
    limit = Limit.tighter(limit, cap(settings, Setting.JOB_MEMORY_CAP_PER_CPU));
    return Limit.tighter(limit, cap(settings, Setting.JOB_MEMORY_CAP_TOTAL));
  }

  /** The limit, before any cap, of a job to which Slurm allocated no memory. */
  private static Optional<Limit> unallocated(JobSettings settings) {
    Optional<Double> factor = settings.get(Setting.REQUESTED_MEMORY_FACTOR);
    Optional<Size> requested = settings.requestedMemory();
    if (factor.isPresent() && requested.isPresent()) {
      long bytes = Math.min(Size.LARGEST, Math.round(requested.get().bytes() * factor.get()));
      return Optional.of(
          new Limit(
              new Size(bytes),
              LimitKind.JOB,
              requested.get()
                  + " requested, times "
                  + settings.origin(Setting.REQUESTED_MEMORY_FACTOR)));
    }
    Optional<Limit> byDefault = cap(settings, Setting.DEFAULT_MEMORY_PER_CPU);
    // Under the factor a request replaces the default, so the default is no cap.
    return factor.isPresent() && byDefault.isPresent()
        ? Optional.of(new Limit(byDefault.get().size(), LimitKind.JOB, byDefault.get().origin()))
        : byDefault;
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
  public static boolean needsRanks(JobSettings settings, Request request) {
    return request.taskMemory().orElse(settings.get(Setting.DEFAULT_TASK_MEMORY))
            instanceof TaskMemory.ByRank byRank
        && byRank.sizes().size() > 1;
  }

  private static Optional<Limit> cap(JobSettings settings, Setting<Optional<Size>> key) {
    Optional<Size> size = settings.get(key);
    if (size.isPresent() && key != Setting.JOB_MEMORY_CAP_PER_NODE) {
      Slurm.Cpus cpus = settings.cpus().orElseThrow();
      double factor = key == Setting.JOB_MEMORY_CAP_TOTAL ? Math.max(1, cpus.total()) : 1;
      double bytes = (double) size.get().bytes() * Math.max(1, cpus.onNode()) / factor;
      size = Optional.of(new Size(Math.min(Size.LARGEST, (long) bytes)));
    }
    return ruled(size, LimitKind.SITE_CAP, settings, key);
  }

  private static Optional<Limit> ruled(
      Optional<Size> size, LimitKind kind, JobSettings settings, Setting<?> key) {
    return size.isEmpty()
        ? Optional.empty()
        : Optional.of(new Limit(size.get(), kind, settings.origin(key)));
  }

  private static Optional<Limit> taskLimit(
      int rank,
      Allocation allocation,
      Optional<Limit> step,
      JobSettings settings,
      Request request) {
    boolean asked = request.taskMemory().isPresent();
    TaskMemory memory =
        asked ? request.taskMemory().get() : settings.get(Setting.DEFAULT_TASK_MEMORY);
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
            asked ? "--fence-task-mem" : settings.origin(Setting.DEFAULT_TASK_MEMORY)));
  }

  private static Optional<Size> smaller(Optional<Size> a, Optional<Size> b) {
    return a.isPresent() && (b.isEmpty() || a.get().compareTo(b.get()) < 0) ? a : b;
  }

  private static OomPolicy onOom(Allocation allocation, JobSettings settings, Request request) {
    OomPolicy policy =
        settings.get(Setting.ON_OOM).stricter(request.onOom().orElse(OomPolicy.PROCESS));
    // The extern step has no task, and Slurm needs it for as long as the job lives.
    if (allocation.stepId() == StepId.Special.EXTERN && policy != OomPolicy.JOB) {
      return OomPolicy.PROCESS;
    }
    // A daemon's one task is all of the node's ranks. A command's name must not soften the site's
    // rule.
    if (allocation.launcherDaemon() && policy == OomPolicy.TASK) {
      return settings.get(Setting.ON_OOM) == OomPolicy.TASK ? OomPolicy.STEP : OomPolicy.PROCESS;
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
