package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Demand;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.UseRecord;
import org.stepfence.accounting.WatchOnly;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.spi.TaskExits;

/** Samples a step's memory and its job's, and sums them up at the end. */
final class Usage {
  private final Cgroups cgroups;
  private final FencedStep step;
  private final SupervisedJob job;

  // The --mem of a batch or interactive step must cover the steps that it starts.
  private final boolean wholeJob;
  private final Sampler sampler;
  private final Optional<Limit> limit;
  private final DemandEstimate own;

  // Steps add up, so on a node without a script each step follows its job too. So does a step whose
  // signal the job's memory can set off.
  private final @Nullable DemandEstimate ofJob;

  private final RunnableThreads threads;
  private final Timeline timeline = new Timeline();
  private Optional<UseRecord> fullest = Optional.empty();
  private long fullestBytes;
  private long mostCache;
  private long changes = -1;

  Usage(FencedStep step, SupervisedJob job) {
    this.cgroups = step.cgroups();
    this.step = step;
    this.job = job;
    this.wholeJob = step.shape().isScript();
    Plan plan = step.plan();
    this.sampler = wholeJob ? job.sampler : new Sampler(cgroups, step.stepCgroup());
    this.limit = wholeJob ? plan.effectiveJob() : plan.effectiveStep();
    this.own = follow(sampler, false);
    this.ofJob =
        wholeJob || (plan.signal().isEmpty() && step.job().hasScript())
            ? null
            : follow(job.sampler, step.joinsJob());
    this.threads =
        new RunnableThreads(
            cgroups, cgroup(), (wholeJob ? plan.jobCpus() : plan.stepCpus()).size());
  }

  // v1's count of huge pages is the machine's, and always has a past. A resumed step's is its own.
  private DemandEstimate follow(Sampler cgroup, boolean hasPast) {
    return cgroup.follow(
        step.state().started(), (hasPast || !cgroups.isV2()) && !step.outline().resumed());
  }

  private Path cgroup() {
    return wholeJob ? step.jobCgroup() : step.stepCgroup();
  }

  /** From now on it takes nothing of its job's samples. */
  void close() {
    job.sampler.unfollow(ofJob == null ? own : ofJob);
  }

  Optional<UseRecord> latest() {
    return sampler.latest();
  }

  /** Takes a sample in this round of the loop, and says whether anything has changed. */
  boolean sample(long round) {
    long before = changes;
    changes =
        (wholeJob ? 0 : sampler.take(limit, step.plan().report()))
            + (wholeJob || ofJob != null ? job.sample(round, step.plan()) : 0);
    noteUse();
    threads.sample(age());
    timeline.add(age(), own.last().held());
    return changes != before;
  }

  void taskEnded(TaskExits soFar) {
    own.addEndedProcess(soFar.mostResidentBytes());
  }

  /** The last sample. Take it while the step's cgroups still exist. */
  void sampleLast() {
    sampler.read();
    if (ofJob != null) {
      job.sampler.read();
    }
    noteUse();
    timeline.end(age());
  }

  private Optional<Size> enforced(DemandEstimate estimate, Path cgroup) {
    return estimate.last().peak().isPresent() ? Optional.empty() : cgroups.memory().limit(cgroup);
  }

  private void noteUse() {
    MemoryUse use = own.last().use();
    mostCache = Math.max(mostCache, use.files());
    if (use.held() + use.unwritten() >= fullestBytes) {
      fullest = latest();
      fullestBytes = use.held() + use.unwritten();
    }
  }

  private Duration age() {
    return Duration.between(step.state().started(), Instant.now());
  }

  boolean measuresWaiting() {
    return own.last().stalled().isPresent();
  }

  Optional<Demand.Thrashing> stall() {
    Optional<Limit> fullTask =
        own.last().refaulted() > 0
            ? fullTask(task -> cgroups.memory().current(step.taskCgroup(task)))
            : Optional.empty();

    Optional<Demand.Thrashing> stall = own.stall(limit, fullTask);
    return stall.isPresent() || ofJob == null
        ? stall
        : ofJob.stall(step.plan().effectiveJob(), Optional.empty());
  }

  /** What the step has needed so far; 0 for a script, whose figures are the job's. */
  long stepNeed() {
    return wholeJob ? 0 : own.need();
  }

  /** What the job has needed so far; 0 if its script samples it and this is another step. */
  long jobNeed() {
    return wholeJob ? own.need() : ofJob == null ? 0 : ofJob.need();
  }

  /** The kernel's peak for a task that has a cgroup of its own. */
  Optional<Size> peakOf(Task task) {
    return step.memory().isAlone(task.localId()) && !step.shape().isLauncherDaemon()
        ? cgroups.memory().peak(step.taskCgroup(task))
        : Optional.empty();
  }

  long mostCache() {
    return mostCache;
  }

  /** Call it after {@link #sampleLast}. */
  StepRecord summarize(
      long kills, List<LimitRecord> killLimits, @Nullable WatchOnly watchOnly, Outcome noticed) {
    Integer hungriestRank = null;
    Long hungriestBytes = null;
    for (Task task : step.tasks()) {
      Optional<Size> peak = peakOf(task);
      if (peak.isPresent() && (hungriestBytes == null || peak.get().bytes() > hungriestBytes)) {
        hungriestRank = step.ranks().of(task);
        hungriestBytes = peak.get().bytes();
      }
    }
    MemorySample last = own.last();
    Demand demand =
        own.demand(limit, fullTask(this::peakOf), enforced(own, cgroup()), threads.competing());
    long taskBytes =
        Math.min(demand.boundBytes(), hungriestBytes == null ? Long.MAX_VALUE : hungriestBytes);
    Demand jobDemand =
        ofJob == null
            ? null
            : ofJob.demand(
                step.plan().effectiveJob(),
                Optional.empty(),
                enforced(ofJob, step.jobCgroup()),
                null);
    boolean readBack =
        demand.readBackBytes() > 0 || (jobDemand != null && jobDemand.readBackBytes() > 0);
    StepOutline outline = step.outline();
    StepKey key = step.key();
    return new StepRecord(
        Instant.now().toString(),
        key.node(),
        key.jobId(),
        outline.specialJobName(),
        key.stepId().toString(),
        key.uid(),
        step.tasks().size(),
        step.shape().nodeCount(),
        age().toMillis() / 1e3,
        wholeJob,
        limit.map(Limit::recorded).orElse(null),
        last.peak().isPresent() ? Long.valueOf(last.peak().getAsLong()) : null,
        fullest.orElse(null),
        mostCache,
        demand.needBytes(),
        hungriestRank,
        hungriestBytes,
        cpuSeconds().orElse(null),
        step.plan().stepCpus().size(),
        last.stalled().map(time -> time.toMillis() / 1e3).orElse(null),
        kills,
        kills > 0 || (wholeJob && step.job().has(Job.Mark.HAD_KILL)),
        timeline.secondsPerBar(),
        timeline.bars(),
        null,
        outline.jobInfo(),
        outline.request(Demand.withHeadroom(taskBytes)),
        demand,
        jobDemand,
        killLimits.isEmpty() ? null : killLimits,
        watchOnly,
        null,
        noticed
            .plus(Outcome.whileRunning(false, null, readBack, false))
            .plus(Outcome.borrowed(borrowed())));
  }

  /** The limit of a task that has one of its own, and may have reached it. */
  private Optional<Limit> fullTask(Function<Task, Optional<Size>> use) {
    for (Task task : step.tasks()) {
      Optional<Limit> ofTask = step.plan().ownLimitOf(task.localId());
      if (ofTask.isPresent()
          && use.apply(task).orElse(Size.ZERO).bytes() >= 0.9 * ofTask.get().size().bytes()) {
        return ofTask;
      }
    }
    return Optional.empty();
  }

  /** The most that the job, or this step, held above its allocation. */
  private long borrowed() {
    Plan plan = step.plan();
    long most =
        plan.loan().isEmpty()
            ? 0
            : Math.max(
                jobNeed() - plan.share().orElseThrow().bytes(),
                stepNeed() - plan.effectiveStep().orElseThrow().size().bytes());
    // The kernel lets a few pages pass any line.
    return most < LendingPolicy.LEAST_LOAN / 2 ? 0 : most;
  }

  // v1 counts CPU time only in a hierarchy whose use would change how tasks are scheduled. There it
  // is what slurmstepd has reaped, which for a whole job would leave out its other steps.
  private Optional<Double> cpuSeconds() {
    OptionalLong micros = cgroups.cpuMicros(cgroup());
    if (micros.isPresent()) {
      return Optional.of(micros.getAsLong() / 1e6);
    }
    return wholeJob
        ? Optional.empty()
        : cgroups
            .proc()
            .childrenCpuTime(step.state().slurmstepd().pid())
            .map(time -> time.toMillis() / 1e3);
  }
}
