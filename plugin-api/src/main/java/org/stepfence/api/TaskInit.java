package org.stepfence.api;

import java.util.List;
import java.util.OptionalLong;

/**
 * A hook that Slurm runs inside the task. It is answered in the JVM, and the task carries out what
 * is asked here, in order. An action that fails there fails the task, with a message.
 */
public interface TaskInit extends TaskHook {
  /** The environment; a change reaches this task alone. */
  @Override
  Environment environment();

  /** Sets the task's nice value. Only {@link Plugin#taskInitPrivileged} can lower it. */
  void setPriority(int nice);

  /**
   * Sets an rlimit; empty means unlimited. Slurm afterwards sets the soft limits that it propagates
   * from the submitting shell, but never above the hard limit.
   */
  void setRlimit(Rlimit resource, OptionalLong soft, OptionalLong hard);

  /** Whether this Slurm has {@link #prependArgv}: 23.11 and later do. */
  boolean canPrependArgv();

  /**
   * Puts words in front of the task's command.
   *
   * @throws UnsupportedOperationException unless {@link #canPrependArgv}
   */
  void prependArgv(List<Bytes> words);
}
