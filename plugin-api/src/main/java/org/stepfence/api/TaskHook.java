package org.stepfence.api;

/** A hook about one task. */
public interface TaskHook extends StepHook {
  /** The task. */
  Task task();
}
