package org.stepfence.api;

/** A hook in slurmstepd, before options are read. */
public interface StepInit extends StepFacts, WithOutput {
  /** The step's environment. Every task inherits a change. */
  @Override
  Environment environment();

  /** No output reaches the user yet, so this is printed when the tasks start or are refused. */
  @Override
  void tell(String message);
}
