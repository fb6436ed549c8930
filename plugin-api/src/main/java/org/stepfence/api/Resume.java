package org.stepfence.api;

/** The hook by which a new instance takes over a step whose launch is over. */
public interface Resume extends StepHook {}
