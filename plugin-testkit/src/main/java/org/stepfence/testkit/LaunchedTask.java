package org.stepfence.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.stepfence.api.Bytes;
import org.stepfence.api.Rlimit;
import org.stepfence.api.Task;

/**
 * A task as it starts its command, after every plugin's actions.
 *
 * @param priority its nice value, if a plugin set one
 * @param rlimits those that plugins set
 */
public record LaunchedTask(
    Task task,
    List<Bytes> argv,
    Map<Bytes, Bytes> environment,
    OptionalInt priority,
    Map<Rlimit, Bounds> rlimits) {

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
