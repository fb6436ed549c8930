package org.stepfence.api;

/** A hook in slurmstepd, before options are read. */
public interface StepInit extends StepFacts {
  /** The step's environment. Every task inherits a change. */
  @Override
  Environment environment();
}
