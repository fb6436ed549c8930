package org.stepfence.api;

/** The hook for a task that has ended. */
public interface TaskExit extends TaskHook {
  /** {@code S_TASK_EXIT_STATUS}. */
  ExitStatus status();
}
