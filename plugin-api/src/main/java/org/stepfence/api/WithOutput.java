package org.stepfence.api;

/** A hook whose output can reach the user. */
public interface WithOutput {
  /**
   * Prints to the user's standard error. Each line gets the prefix {@code stepfence:}, and control
   * characters are escaped. For Slurm's log, use slf4j.
   */
  void tell(String message);
}
