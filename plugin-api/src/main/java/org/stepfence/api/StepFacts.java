package org.stepfence.api;

/** What every hook in slurmstepd may ask. */
public interface StepFacts extends Hook {
  /** The job, as far as it lies on this node. */
  Job job();

  /** The step, as far as it lies on this node. */
  Step step();

  /** Slurm's name for this node. */
  String nodeName();

  /**
   * {@code S_JOB_ENV}: the step's environment, as it was before the tasks were forked. The user
   * controls all of it, variables that start with {@code SLURM_} too.
   */
  Variables environment();
}
