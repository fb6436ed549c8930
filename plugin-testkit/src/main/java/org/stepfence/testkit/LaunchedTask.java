package org.stepfence.testkit;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.stepfence.api.Bytes;
import org.stepfence.api.IdSet;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Scheduler;
import org.stepfence.api.Size;
import org.stepfence.api.Task;

/**
 * A task as it starts its command, after every plugin's actions.
 *
 * @param priority its nice value, if a plugin set one
 * @param rlimits those that plugins set
 * @param mounts its own, in order
 * @param directory its working folder, if a plugin set one
 * @param affinity its CPUs, if a plugin bound it
 * @param scheduling its policy, if a plugin set one
 * @param oomScoreAdj its {@code oom_score_adj}, if a plugin set one
 */
public record LaunchedTask(
    Task task,
    List<Bytes> argv,
    Map<Bytes, Bytes> environment,
    OptionalInt priority,
    Map<Rlimit, Bounds> rlimits,
    List<Mount> mounts,
    Optional<Path> directory,
    Optional<IdSet> affinity,
    Optional<Scheduling> scheduling,
    OptionalInt oomScoreAdj) {
  /** A mount in the task's own namespace. */
  public sealed interface Mount {}

  /** From {@link org.stepfence.api.TaskInit#bindMount}. */
  public record Bind(Path source, Path target) implements Mount {}

  /** From {@link org.stepfence.api.TaskInit#mountTmpfs}. */
  public record Tmpfs(Path target, Size size) implements Mount {}

  /** From {@link org.stepfence.api.TaskInit#setScheduler}. */
  public record Scheduling(Scheduler policy, int priority) {}

  /**
   * An rlimit; empty means unlimited.
   *
   * @param soft the soft limit
   * @param hard the hard limit
   */
  public record Bounds(OptionalLong soft, OptionalLong hard) {}

  /** A variable of the environment, as text. */
  public Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(Bytes.of(name))).map(Bytes::toString);
  }
}
