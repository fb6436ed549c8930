package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Threads.Errand;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;

/** Notices when the memory that cannot be reclaimed passes a share of one of a step's limits. */
final class Threshold {
  /**
   * One limit.
   *
   * @param who whose memory counts, as a message says it
   */
  record Level(String who, Path cgroup, Limit limit, boolean isTheStepsOwn) {}

  record Passed(Level level, Size held) {
    @Override
    public String toString() {
      return held
          + " in use by "
          + level.who()
          + ", "
          + (long) (100.0 * held.bytes() / level.limit().size().bytes())
          + "% of "
          + level.limit();
    }
  }

  private static final Duration RECOUNT_PAUSE = Duration.ofMillis(250);
  private static final int RECOUNTS_PART_OF_TIME = 20;

  private final Cgroups cgroups;
  private final Memory memory;
  private final List<Level> levels;
  private final double share;
  private final Errand errand = new Errand();
  private final Map<Path, Long> recountDue = new HashMap<>();
  private long bytesLeft;

  Threshold(Cgroups cgroups, List<Level> levels, double percent) {
    this.cgroups = cgroups;
    this.memory = cgroups.memory();
    this.levels = levels;
    this.share = percent / 100;
  }

  /** The limits of the step's tasks, the step and its job, the innermost first. */
  static List<Level> ownLevels(FencedStep step) {
    Plan plan = step.plan();
    List<Level> levels = new ArrayList<>();
    for (Task task : step.tasks()) {
      plan.ownLimitOf(task.localId())
          .ifPresent(
              limit ->
                  levels.add(
                      new Level(
                          "rank " + step.ranks().of(task), step.taskCgroup(task), limit, true)));
    }
    plan.effectiveStep()
        .filter(limit -> limit.kind() == LimitKind.STEP)
        .ifPresent(limit -> levels.add(new Level("this step", step.stepCgroup(), limit, true)));
    plan.effectiveJob()
        .ifPresent(limit -> levels.add(new Level("this job", step.jobCgroup(), limit, false)));
    return levels;
  }

  /** Each cgroup, with the bytes that it must not pass. */
  Map<Path, Long> lines() {
    Map<Path, Long> lines = new LinkedHashMap<>();
    levels.forEach(level -> lines.put(level.cgroup(), line(level)));
    return lines;
  }

  private long line(Level level) {
    return (long) (share * level.limit().size().bytes());
  }

  Optional<Passed> check() {
    bytesLeft = Long.MAX_VALUE;
    for (Level level : levels) {
      // The total is cheap to read, and settles it unless there is much cache.
      long held = memory.current(level.cgroup()).orElse(Size.ZERO).bytes();
      if (held >= line(level)) {
        MemoryUse use = memory.use(level.cgroup()).orElse(MemoryUse.NONE);
        if (use.held() + use.kernelCache() >= line(level)) {
          use = use.withPageTables(cgroups.unnamedPageTables(level.cgroup(), use));
        }
        held = use.held();
        if (held < line(level) && held + use.freed() >= line(level)) {
          held = Math.max(held, recount(level.cgroup(), use));
        }
      }
      Optional<Passed> passed = check(level, held);
      if (passed.isPresent()) {
        return passed;
      }
    }
    return Optional.empty();
  }

  /** For a level that is measured elsewhere, after {@link #check()}. */
  Optional<Passed> check(Level level, long held) {
    bytesLeft = Math.min(bytesLeft, Math.max(0, line(level) - held));
    return held >= line(level) ? Optional.of(new Passed(level, new Size(held))) : Optional.empty();
  }

  /**
   * What is held, with the freed pages that have been used again; 0 if it is too soon to ask. Only
   * the page tables show those, and they are dear to read.
   */
  private long recount(Path cgroup, MemoryUse use) {
    long start = System.nanoTime();
    if (start - recountDue.getOrDefault(cgroup, start) < 0) {
      return 0;
    }
    long program = errand.run(() -> programMemory(cgroup)).orElse(0L);
    long end = System.nanoTime();
    recountDue.put(
        cgroup, end + Math.max(RECOUNT_PAUSE.toNanos(), RECOUNTS_PART_OF_TIME * (end - start)));
    return use.held() - use.program() + Math.min(program, use.program() + use.freed());
  }

  private long programMemory(Path cgroup) {
    long kibibytes = 0;
    for (long pid : cgroups.processes(cgroup)) {
      String rollup = cgroups.proc().text(pid, "smaps_rollup");
      kibibytes += Math.max(0, Kernel.sum(rollup, "Pss_Anon:") - Kernel.sum(rollup, "LazyFree:"));
    }
    return 1024 * kibibytes;
  }

  /** How long after the last check memory that grows at this rate could first pass a line. */
  Duration timeLeft(long bytesPerMillisecond) {
    return Duration.ofMillis(bytesLeft / bytesPerMillisecond);
  }
}
