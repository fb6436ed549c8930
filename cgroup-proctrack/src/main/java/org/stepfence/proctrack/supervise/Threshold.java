package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.step.FencedStep;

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
          + " held by "
          + level.who()
          + " cannot be reclaimed, "
          + (long) (100.0 * held.bytes() / level.limit().size().bytes())
          + "% of "
          + level.limit();
    }
  }

  private final Memory memory;
  private final List<Level> levels;
  private final double share;
  private long bytesLeft;

  Threshold(Memory memory, List<Level> levels, double percent) {
    this.memory = memory;
    this.levels = levels;
    this.share = percent / 100;
  }

  /** The limits of the step's tasks, the step and its job, the innermost first. */
  static List<Level> ownLevels(FencedStep step) {
    Plan plan = step.plan();
    List<Level> levels = new ArrayList<>();
    for (Task task : step.tasks()) {
      plan.effectiveTask(task.localId())
          .filter(limit -> limit.kind() == LimitKind.TASK)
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
        held = memory.use(level.cgroup()).orElse(MemoryUse.NONE).unreclaimable().bytes();
      }
      if (held >= line(level)) {
        return Optional.of(new Passed(level, new Size(held)));
      }
      bytesLeft = Math.min(bytesLeft, line(level) - held);
    }
    return Optional.empty();
  }

  /** How long after the last check memory that grows at this rate could first pass a line. */
  Duration timeLeft(long bytesPerMillisecond) {
    return Duration.ofMillis(bytesLeft / bytesPerMillisecond);
  }
}
