package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.report.Demand;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.Outcome;
import org.stepfence.proctrack.report.SafeMemory;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.UseRecord;
import org.stepfence.proctrack.report.WatchOnly;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.StepOutline;

/** Samples a step's memory and its job's, and sums them up at the end. */
final class Usage {
  private static final long NOTICEABLE_BYTES = 1 << 20;
  private static final Duration LONGEST_SURVEY_PAUSE = Duration.ofMinutes(1);

  /** One cgroup's samples. */
  private final class Samples {
    final Path cgroup;
    final Optional<Limit> limit;
    final DemandEstimate estimate;
    final Programs programs;
    Duration surveyedAt = Duration.ZERO;
    long heldWhenSurveyed;
    long hugePages;
    boolean isRead;
    long current;

    Samples(Path cgroup, Optional<Limit> limit, boolean hasPast) {
      // v1's count of huge pages is the machine's, and always has a past. A resumed step's is its
      // own.
      boolean skipsPast = (hasPast || !cgroups.isV2()) && !step.outline().resumed();
      MemorySample start =
          skipsPast
              ? cgroups.memory().sample(cgroup).orElse(MemorySample.EMPTY)
              : MemorySample.EMPTY;
      this.cgroup = cgroup;
      this.limit = limit;
      this.estimate = new DemandEstimate(start);
      this.programs = new Programs(cgroups, cgroup);
    }

    /** Says whether anything has changed. */
    boolean take() {
      long now = cgroups.memory().current(cgroup).orElse(Size.ZERO).bytes();
      boolean changed = !isRead || Math.abs(now - current) >= NOTICEABLE_BYTES;
      // The breakdown is dear to read. Under a full limit it can change while the total does not.
      if (changed
          || estimate.last().peak().isEmpty()
          || estimate.last().reclaimable() >= 8 * NOTICEABLE_BYTES
          || (limit.isPresent() && now >= limit.get().size().bytes() - 4 * NOTICEABLE_BYTES)) {
        MemorySample before = estimate.last();
        current = now;
        read();
        changed |=
            Math.abs(estimate.last().held() - before.held()) >= NOTICEABLE_BYTES
                || !estimate.last().refaulted().equals(before.refaulted());
      }
      surveyIfDue();
      return changed;
    }

    // Mapping a cached file changes no figure of the cgroup's, so a quiet one is looked at too.
    private void surveyIfDue() {
      Duration age = age();
      Duration pause = age.minus(surveyedAt);
      long held = estimate.last().held();
      if (step.plan().report()
          || pause.compareTo(age.dividedBy(8)) >= 0
          || pause.compareTo(LONGEST_SURVEY_PAUSE) >= 0
          || held > heldWhenSurveyed + Math.max(8 * NOTICEABLE_BYTES, heldWhenSurveyed / 8)) {
        Programs.Survey survey = programs.survey();
        estimate.add(survey);
        hugePages = survey.hugePageBytes();
        surveyedAt = age;
        heldWhenSurveyed = held;
      }
    }

    Demand demand(Optional<Limit> taskLimit, @Nullable Integer competingThreads) {
      Optional<Size> enforced =
          estimate.last().peak().isPresent() ? Optional.empty() : cgroups.memory().limit(cgroup);
      return estimate.demand(limit, taskLimit, enforced, competingThreads);
    }

    void read() {
      Optional<MemorySample> sample = cgroups.memory().sample(cgroup);
      if (sample.isPresent()) {
        isRead = true;
        estimate.add(age(), sample.get());
      }
    }
  }

  private final Machine machine;
  private final Cgroups cgroups;
  private final FencedStep step;
  // The --mem of a batch or interactive step must cover the steps that it starts.
  private final boolean wholeJob;
  private final Samples own;
  // Steps add up, so on a node without a script each step samples its job too. So does a step whose
  // signal the job's memory can set off.
  private final @Nullable Samples job;
  private final RunnableThreads threads;
  private final Timeline timeline = new Timeline();
  private Optional<UseRecord> fullest = Optional.empty();
  private long fullestBytes;
  private long mostCache;

  Usage(Machine machine, FencedStep step) {
    this.machine = machine;
    this.cgroups = machine.cgroups();
    this.step = step;
    this.wholeJob = step.shape().isScript();
    Plan plan = step.plan();
    this.own =
        wholeJob
            ? new Samples(step.jobCgroup(), plan.effectiveJob(), false)
            : new Samples(step.stepCgroup(), plan.effectiveStep(), false);
    this.threads =
        new RunnableThreads(
            machine, own.cgroup, (wholeJob ? plan.jobCpus() : plan.stepCpus()).size());
    if (wholeJob) {
      step.job().mark(JobFolder.Mark.HAS_SCRIPT);
    }
    this.job =
        wholeJob || (plan.signal().isEmpty() && step.job().has(JobFolder.Mark.HAS_SCRIPT))
            ? null
            : new Samples(step.jobCgroup(), plan.effectiveJob(), step.joinsJob());
  }

  Optional<UseRecord> latest() {
    return own.isRead
        ? Optional.of(UseRecord.of(own.estimate.last().use(), own.hugePages, true))
        : Optional.empty();
  }

  /** Takes a sample, and says whether anything has changed. */
  boolean sample() {
    boolean changed = own.take();
    if (job != null) {
      changed |= job.take();
    }
    noteUse();
    threads.sample(age());
    timeline.add(age(), own.estimate.last().held());
    return changed;
  }

  /** The last sample. Take it while the step's cgroups still exist. */
  void sampleLast() {
    own.read();
    if (job != null) {
      job.read();
    }
    noteUse();
    timeline.end(age());
  }

  private void noteUse() {
    MemoryUse use = own.estimate.last().use();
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
    return own.estimate.last().stalled().isPresent();
  }

  Optional<Demand.Thrashing> stall() {
    Optional<Limit> fullTask = Optional.empty();
    for (Task task :
        own.estimate.last().refaulted().orElse(0) > 0 && step.plan().limitsTasks()
            ? step.tasks()
            : List.<Task>of()) {
      Optional<Limit> limit =
          step.plan().effectiveTask(task.localId()).filter(one -> one.kind() == LimitKind.TASK);
      if (limit.isPresent()
          && cgroups.memory().current(step.taskCgroup(task)).orElse(Size.ZERO).bytes()
              >= 0.9 * limit.get().size().bytes()) {
        fullTask = limit;
      }
    }
    Optional<Demand.Thrashing> stall = own.estimate.stall(own.limit, fullTask);
    return stall.isPresent() || job == null
        ? stall
        : job.estimate.stall(job.limit, Optional.empty());
  }

  /** What the step has needed so far; 0 for a script, whose figures are the job's. */
  long stepNeed() {
    return wholeJob ? 0 : own.estimate.need();
  }

  /** What the job has needed so far; 0 if its script samples it and this is another step. */
  long jobNeed() {
    return wholeJob ? own.estimate.need() : job == null ? 0 : job.estimate.need();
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
    Optional<Limit> taskLimit = Optional.empty();
    for (Task task : step.tasks()) {
      Optional<Size> peak = peakOf(task);
      if (peak.isPresent() && (hungriestBytes == null || peak.get().bytes() > hungriestBytes)) {
        hungriestRank = step.ranks().of(task);
        hungriestBytes = peak.get().bytes();
      }
      taskLimit = taskLimit.or(() -> limitNear(task, peak));
    }
    MemorySample last = own.estimate.last();
    Demand demand = own.demand(taskLimit, threads.competing());
    long taskBytes =
        Math.min(demand.boundBytes(), hungriestBytes == null ? Long.MAX_VALUE : hungriestBytes);
    Demand jobDemand = job == null ? null : job.demand(Optional.empty(), null);
    boolean readBack =
        demand.readBackBytes() > 0 || (jobDemand != null && jobDemand.readBackBytes() > 0);
    StepOutline outline = step.outline();
    StepKey key = step.key();
    return new StepRecord(
        Instant.now().toString(),
        key.node(),
        key.jobId(),
        outline.specialJobName().orElse(null),
        key.stepId().toString(),
        key.uid(),
        step.tasks().size(),
        outline.nodeCount(),
        age().toMillis() / 1e3,
        wholeJob,
        own.limit.map(LimitRecord::of).orElse(null),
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
        kills > 0 || (wholeJob && step.job().has(JobFolder.Mark.HAD_KILL)),
        timeline.secondsPerBar(),
        timeline.bars(),
        null,
        outline.jobInfo(),
        outline.request(SafeMemory.withHeadroom(taskBytes)),
        demand,
        jobDemand,
        killLimits.isEmpty() ? null : killLimits,
        watchOnly,
        null,
        noticed.plus(Outcome.whileRunning(false, null, readBack, false)));
  }

  /** A task's own limit, if it may have reached that. */
  private Optional<Limit> limitNear(Task task, Optional<Size> peak) {
    return step.plan()
        .effectiveTask(task.localId())
        .filter(
            limit ->
                limit.kind() == LimitKind.TASK
                    && peak.isPresent()
                    && peak.get().bytes() >= 0.9 * limit.size().bytes());
  }

  // v1 counts CPU time only in a hierarchy whose use would change how tasks are scheduled. There it
  // is what slurmstepd has reaped, which for a whole job would leave out its other steps.
  private Optional<Double> cpuSeconds() {
    OptionalLong micros = cgroups.kernel().field(own.cgroup.resolve("cpu.stat"), "usage_usec");
    if (micros.isPresent()) {
      return Optional.of(micros.getAsLong() / 1e6);
    }
    return wholeJob
        ? Optional.empty()
        : machine
            .proc()
            .childrenCpuTime(step.state().slurmstepd())
            .map(time -> time.toMillis() / 1e3);
  }
}
