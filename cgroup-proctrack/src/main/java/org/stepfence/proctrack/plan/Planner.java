package org.stepfence.proctrack.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.spi.Slurm;

/** Decides a step's limits. The job's never depend on the step, nor the user's on the job. */
public final class Planner {
  /** The origin of a limit that is the allocation. */
  public static final String ALLOCATED = "allocated by Slurm";

  private static final String POOL = "what Slurm has for jobs on this node";

  /**
   * What Slurm gave a step and its job on this node.
   *
   * @param ranks the {@code SLURM_PROCID} of each task on this node, by local id
   * @param launcherDaemon whether the task is no rank but an MPI launcher's daemon, with ranks
   *     below it
   */
  public record Allocation(
      JobMemory jobMemory,
      JobCores jobCores,
      StepId stepId,
      StepMemory stepMemory,
      StepCores stepCores,
      List<Integer> ranks,
      boolean launcherDaemon) {}

  /**
   * What is there before we write anything.
   *
   * @param ram the machine's memory, without reserved huge pages; only a cap in percent asks
   * @param tasksShareCgroup whether Slurm has put several of the step's tasks in one memory cgroup
   * @param slurmJobLimit in Slurm's tree, the job's limit if it has one
   * @param slurmStepLimit likewise for the step
   * @param slurmSwap likewise, the swap that the step may use
   * @param slurmJobHigh likewise, the {@code memory.high} above which the job is slowed down
   * @param slurmStepHigh likewise for the step
   */
  public record ExistingLimits(
      Supplier<Size> ram,
      boolean ownTree,
      boolean tasksShareCgroup,
      Optional<Size> slurmJobLimit,
      Optional<Size> slurmStepLimit,
      Optional<Size> slurmSwap,
      Optional<Size> slurmJobHigh,
      Optional<Size> slurmStepHigh) {
    public static ExistingLimits ownTree(Supplier<Size> ram) {
      Optional<Size> none = Optional.empty();
      return new ExistingLimits(ram, true, false, none, none, none, none, none);
    }

    private ExistingLimits withHighs(Optional<Size> job, Optional<Size> step) {
      return new ExistingLimits(
          ram, ownTree, tasksShareCgroup, Optional.empty(), Optional.empty(), slurmSwap, job, step);
    }
  }

  private Planner() {}

  public static Plan plan(
      Allocation allocation, JobSettings settings, Request request, ExistingLimits found) {
    Optional<Limit> node =
        ruled(
            settings.get(Setting.ALL_JOBS_MEMORY_CAP).map(cap -> cap.of(found.ram())),
            LimitKind.NODE_CAP,
            settings,
            Setting.ALL_JOBS_MEMORY_CAP);
    Optional<Limit> user =
        ruled(
            settings.get(Setting.USER_MEMORY_QUOTA),
            LimitKind.USER_QUOTA,
            settings,
            Setting.USER_MEMORY_QUOTA);
    Optional<Size> reserved = allocation.jobMemory().size();
    Optional<Size> ofJob = reserved.map(settings::asAsked);
    Optional<Size> ofStep = allocation.stepMemory().size().map(settings::asAsked);
    // In a job that may borrow, any limit that is there already is our own.
    ExistingLimits existing = settings.pool().isEmpty() ? found : found.withHighs(ofJob, ofStep);
    Optional<Plan.Total> total = total(settings);
    Optional<Limit> pool =
        settings.pool().map(size -> node.orElse(new Limit(size, LimitKind.NODE_CAP, POOL)));
    Optional<Limit> job =
        Limit.tighter(jobLimit(ofJob, settings, existing, total), Limit.tighter(user, node));
    job = Limit.tighter(job, pool.filter(lent -> ofJob.orElseThrow().compareTo(lent.size()) <= 0));
    Optional<Limit> ownStep =
        allocated(ofStep.map(existing.slurmStepLimit()::orElse), LimitKind.STEP, settings);
    Optional<Limit> step = Limit.tighter(ownStep.map(own -> withLoan(own, ofJob, settings)), job);
    Optional<Limit> jobHigh =
        allocated(ofJob.flatMap(any -> existing.slurmJobHigh()), LimitKind.JOB, settings);
    Optional<Limit> stepHigh =
        allocated(ofStep.flatMap(any -> existing.slurmStepHigh()), LimitKind.STEP, settings);
    Optional<Limit> gate = allocated(reserved, LimitKind.JOB, settings);
    boolean borrows = !Limit.tighter(gate, job).equals(job);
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
        ofJob.or(settings::requestedMemory),
        ofStep,
        reserved.or(settings::requestedMemory),
        hasRanks
            && request.taskMemory().orElse(settings.get(Setting.DEFAULT_TASK_MEMORY))
                == TaskMemory.Word.SHARE,
        request.signal(),
        request.retrySizes(),
        pool.filter(any -> borrows).map(lent -> new Plan.Loan(gate.orElseThrow().size(), lent)),
        total);
  }

  private static Optional<Size> swap(JobSettings settings, ExistingLimits existing) {
    // A job that may borrow would swap at its gate instead.
    Optional<Size> ours =
        settings
            .get(Setting.SWAP_CAP)
            .filter(
                cap ->
                    existing.ownTree()
                        || settings.pool().isPresent()
                        || settings.isSet(Setting.SWAP_CAP));
    return Stream.concat(ours.stream(), existing.slurmSwap().stream()).min(Size::compareTo);
  }

  private static Optional<Limit> jobLimit(
      Optional<Size> allocation,
      JobSettings settings,
      ExistingLimits existing,
      Optional<Plan.Total> total) {
    Optional<Limit> limit =
        allocated(allocation.map(existing.slurmJobLimit()::orElse), LimitKind.JOB, settings)
            .map(own -> withLoan(own, allocation, settings))
            .or(() -> unallocated(settings));
    limit = Limit.tighter(limit, cap(settings, Setting.JOB_MEMORY_CAP_PER_NODE));
    limit = Limit.tighter(limit, cap(settings, Setting.JOB_MEMORY_CAP_PER_CPU));
    return Limit.tighter(
        limit,
        total.map(Planner::onThisNode).or(() -> cap(settings, Setting.JOB_MEMORY_CAP_TOTAL)));
  }

  /** A job's or a step's allocation, with its part of what the job may borrow. */
  private static Limit withLoan(Limit own, Optional<Size> ofJob, JobSettings settings) {
    if (settings.pool().isEmpty() || settings.get(Setting.BORROW_MEMORY).isEmpty()) {
      return own;
    }
    Size loan = settings.get(Setting.BORROW_MEMORY).orElseThrow().of(ofJob::orElseThrow);
    double bytes = own.size().bytes() * (1 + (double) loan.bytes() / ofJob.orElseThrow().bytes());
    return new Limit(
        new Size(Math.min(Size.LARGEST, Math.round(bytes))),
        own.kind(),
        own.size() + " " + own.origin() + ", and " + settings.origin(Setting.BORROW_MEMORY));
  }

  /** Empty for a job on one node, whose total is a plain cap. */
  private static Optional<Plan.Total> total(JobSettings settings) {
    return cap(settings, Setting.JOB_MEMORY_CAP_TOTAL)
        .flatMap(
            cap -> {
              Slurm.Cpus cpus = settings.cpus().orElseThrow();
              Size part =
                  new Size(
                      (long)
                          ((double) cap.size().bytes()
                              * Math.max(1, cpus.onNode())
                              / Math.max(1, cpus.total())));
              return part.equals(cap.size())
                  ? Optional.empty()
                  : Optional.of(new Plan.Total(cap, part, settings.addsUpTotal()));
            });
  }

  private static Limit onThisNode(Plan.Total total) {
    return total.addsUp()
        ? total.cap()
        : new Limit(
            total.part(),
            LimitKind.SITE_CAP,
            "without the node service, this node's part of " + total.cap().origin());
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
    return byDefault.map(
        cap -> factor.isEmpty() ? cap : new Limit(cap.size(), LimitKind.JOB, cap.origin()));
  }

  // Slurm's own figure stands where it wrote one: it has AllowedRAMSpace and MinRAMSpace in it.
  private static Optional<Limit> allocated(
      Optional<Size> size, LimitKind kind, JobSettings settings) {
    String origin = settings.sized().isPresent() ? "requested" : ALLOCATED;
    return size.map(known -> new Limit(known, kind, origin));
  }

  /** Whether the tasks' limits depend on their ranks. */
  public static boolean needsRanks(JobSettings settings, Request request) {
    return request.taskMemory().orElse(settings.get(Setting.DEFAULT_TASK_MEMORY))
            instanceof TaskMemory.ByRank byRank
        && byRank.sizes().size() > 1;
  }

  private static Optional<Limit> cap(JobSettings settings, Setting<Optional<Size>> key) {
    Optional<Size> size = settings.get(key);
    if (size.isPresent()
        && (key == Setting.JOB_MEMORY_CAP_PER_CPU || key == Setting.DEFAULT_MEMORY_PER_CPU)) {
      double bytes =
          (double) size.get().bytes() * Math.max(1, settings.cpus().orElseThrow().onNode());
      size = Optional.of(new Size(Math.min(Size.LARGEST, (long) bytes)));
    }
    return ruled(size, LimitKind.SITE_CAP, settings, key);
  }

  private static Optional<Limit> ruled(
      Optional<Size> size, LimitKind kind, JobSettings settings, Setting<?> key) {
    return size.map(known -> new Limit(known, kind, settings.origin(key)));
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
