package org.stepfence.api;

import java.util.Optional;

/**
 * How a helper ended. It ran as the job's user, who could have forged its status and its output.
 *
 * @param status empty if it was killed at its deadline
 * @param output the first 64 KiB of its standard output and error
 */
public record HelperExit(Optional<ExitStatus> status, Bytes output) {
  /** Whether it exited with 0. */
  public boolean succeeded() {
    return status.equals(Optional.of(new ExitStatus.Exited(0)));
  }
}
