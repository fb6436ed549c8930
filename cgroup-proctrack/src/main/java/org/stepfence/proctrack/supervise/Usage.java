package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.report.UseRecord;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/** Samples a step's memory, and sums it up at the end. */
final class Usage {
  private static final long NOTICEABLE_BYTES = 1 << 20;

  private final Machine machine;
  private final Cgroups cgroups;
  private final FencedStep step;
  // The --mem of a batch or interactive step must cover the steps that it starts.
  private final boolean wholeJob;
  private final Path cgroup;
  private final Timeline timeline = new Timeline();
  private Optional<MemoryUse> latest = Optional.empty();
  private Optional<MemoryUse> fullest = Optional.empty();
  private long latestCurrent;
  private long mostCache;

  Usage(Machine machine, FencedStep step) {
    this.machine = machine;
    this.cgroups = machine.cgroups();
    this.step = step;
    this.wholeJob =
        step.key().stepId() == StepId.Special.BATCH
            || step.key().stepId() == StepId.Special.INTERACTIVE;
    this.cgroup = wholeJob ? step.memory().job() : step.memory().step();
  }

  Optional<MemoryUse> latest() {
    return latest;
  }

  /** Takes a sample, and says whether anything has changed. */
  boolean sample() {
    long current = cgroups.memory().current(cgroup).orElse(Size.ZERO).bytes();
    // The breakdown is dear to read. Under a full limit it can change while the total does not.
    boolean changed = latest.isEmpty() || Math.abs(current - latestCurrent) >= NOTICEABLE_BYTES;
    if (changed || latest.get().cache().bytes() >= 8 * NOTICEABLE_BYTES) {
      long before = unreclaimable(latest);
      latestCurrent = current;
      read();
      changed |= Math.abs(unreclaimable(latest) - before) >= NOTICEABLE_BYTES;
    }
    timeline.add(age(), unreclaimable(latest));
    return changed;
  }

  private void read() {
    Optional<MemoryUse> use = cgroups.memory().use(cgroup);
    if (use.isPresent()) {
      latest = use;
      mostCache = Math.max(mostCache, use.get().cache().bytes());
      fullest = unreclaimable(use) >= unreclaimable(fullest) ? use : fullest;
    }
  }

  private static long unreclaimable(Optional<MemoryUse> use) {
    return use.isEmpty() ? 0 : use.get().unreclaimable().bytes();
  }

  private Duration age() {
    return Duration.between(step.state().started(), Instant.now());
  }

  /** Call it while the step's cgroups still exist. */
  StepRecord summarize(long kills) {
    read();
    Optional<Size> peak = cgroups.memory().peak(cgroup);
    Integer hungriestRank = null;
    Long hungriestBytes = null;
    for (Task task : step.tasks()) {
      Optional<Size> taskPeak =
          step.memory().isAlone(task.localId()) && !step.shape().isLauncherDaemon()
              ? cgroups.memory().peak(step.taskCgroup(task))
              : Optional.empty();
      if (taskPeak.isPresent()
          && (hungriestBytes == null || taskPeak.get().bytes() > hungriestBytes)) {
        hungriestRank = step.ranks().of(task);
        hungriestBytes = taskPeak.get().bytes();
      }
    }
    StepKey key = step.key();
    return new StepRecord(
        Instant.now().toString(),
        key.node(),
        key.jobId(),
        step.specialJobName().orElse(null),
        key.stepId().toString(),
        key.uid(),
        step.tasks().size(),
        step.nodeCount(),
        age().toMillis() / 1e3,
        wholeJob,
        (wholeJob ? step.plan().effectiveJob() : step.plan().effectiveStep())
            .map(LimitRecord::of)
            .orElse(null),
        peak.map(Size::bytes).orElse(null),
        fullest.map(use -> UseRecord.of(use, true)).orElse(null),
        mostCache,
        // Samples miss a short spike; the kernel's peak has it, but has the cache in it too.
        Math.max(unreclaimable(fullest), peak.orElse(Size.ZERO).bytes() - mostCache),
        hungriestRank,
        hungriestBytes,
        cpuSeconds().orElse(null),
        step.plan().stepCpus().size(),
        stalledSeconds().orElse(null),
        kills,
        kills > 0 || (wholeJob && step.job().has(JobFolder.Mark.HAD_KILL)),
        timeline.secondsPerBar(),
        timeline.bars(),
        null);
  }

  // v1 counts CPU time only in a hierarchy whose use would change how tasks are scheduled. There it
  // is what slurmstepd has reaped, which for a whole job would leave out its other steps.
  private Optional<Double> cpuSeconds() {
    OptionalLong micros = cgroups.kernel().field(cgroup.resolve("cpu.stat"), "usage_usec");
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

  private Optional<Double> stalledSeconds() {
    try {
      String some =
          cgroups.kernel().read(cgroup.resolve("memory.pressure")).orElse("").split("\n", -1)[0];
      return some.contains("total=")
          ? Optional.of(Long.parseLong(some.substring(some.lastIndexOf('=') + 1)) / 1e6)
          : Optional.empty();
    } catch (KernelException disabledAtBoot) {
      return Optional.empty();
    }
  }
}
