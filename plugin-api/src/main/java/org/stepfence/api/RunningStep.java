package org.stepfence.api;

/** A handle on a step, usable from any thread. After {@link Plugin#exit} it does nothing. */
public interface RunningStep extends WithOutput {
  /** Asks Slurm to kill the step on all its nodes. Returns at once; a failure is logged. */
  void cancelStep();

  /**
   * Asks Slurm to cancel the whole job, but none of the rest of its array. Returns at once; a
   * failure is logged.
   */
  void cancelJob();
}
