package org.stepfence.spi;

import java.time.Duration;
import java.util.Optional;
import org.stepfence.api.JobEnd;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;

/**
 * What the built-in plugin tells site plugins of. Each component answers the hook's method of the
 * same name. A step has any number of kills, and each other event only once.
 */
public sealed interface StepEvent {
  /** The facts of {@link org.stepfence.api.MemoryKill}. */
  record Kill(
      long count,
      Optional<Task> task,
      Optional<String> processName,
      Optional<LimitKind> limitKind,
      Optional<Size> limit)
      implements StepEvent {}

  /** The facts of {@link org.stepfence.api.MemoryWarning}. */
  record Warning(Size held, LimitKind limitKind, Size limit) implements StepEvent {}

  /** The facts of {@link org.stepfence.api.Stall}. */
  record Stalled(Duration duration, Optional<LimitKind> limitKind, Size limit)
      implements StepEvent {}

  /** The facts of {@link org.stepfence.api.JobSummary}. */
  record Summary(
      Duration elapsed,
      int nodeCount,
      int silentNodeCount,
      Optional<Size> need,
      Optional<Size> asked,
      long kills,
      Optional<String> advisedOption,
      JobEnd end,
      boolean finishedWell,
      boolean wasSignalled,
      boolean readBack,
      boolean reachedMaxProcesses)
      implements StepEvent {}
}
