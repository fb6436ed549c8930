package org.stepfence.api;

import java.nio.file.Path;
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

  /**
   * Sets the task's nice value, from -20 to 19. Only {@link Plugin#taskInitPrivileged} can lower
   * it.
   */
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

  /**
   * Shows a folder or file at another place too, with the mounts below it. The first mount gives
   * the task a mount namespace of its own, which still gets the node's later mounts. Both paths
   * must exist when the task comes to this action, and no symbolic link may be on their way.
   *
   * @throws IllegalStateException outside {@link Plugin#taskInitPrivileged}
   * @throws IllegalArgumentException if a path is relative or has {@code ..} in it
   */
  void bindMount(Path source, Path target);

  /**
   * Mounts an empty tmpfs that all may write to, for this task alone. Its files count as the task's
   * memory. The rules are those of {@link #bindMount}.
   */
  void mountTmpfs(Path target, Size size);

  /**
   * Starts the command in this folder, and sets {@code PWD}. The task enters it as the user, after
   * all mounts, whichever hook asked.
   *
   * @throws IllegalArgumentException if the path is relative
   */
  void changeDirectory(Path folder);

  /**
   * Binds the task to those of these CPUs that its cpuset allows, in place of Slurm's own binding.
   *
   * @throws IllegalArgumentException if there are none
   */
  void setAffinity(IdSet cpus);

  /**
   * Sets the scheduling policy. Only {@link Plugin#taskInitPrivileged} can set a real-time one.
   *
   * @param priority from 1 to 99 for {@code FIFO} and {@code RR}, and otherwise 0
   */
  void setScheduler(Scheduler policy, int priority);

  /**
   * Sets {@code oom_score_adj}. Only {@link Plugin#taskInitPrivileged} can lower it.
   *
   * @param score from -999 to 1000, since a task that cannot be killed would hang at its limit
   */
  void setOomScoreAdj(int score);
}
