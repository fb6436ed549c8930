package org.stepfence.api;

/** A hook in slurmstepd, after options are read and before the tasks are forked. */
public interface StepSetup extends StepInit, WithOptions {}
