package org.stepfence.api;

import java.util.Optional;

/**
 * The hook for processes that were killed for memory, by one limit at about one time. Kills that
 * come while the hook is busy are added up. Those of different tasks stay apart until eight calls
 * are waiting, and those of different kinds of limit always do. A plugin that keeps its deadlines
 * hears of every kill before its {@link Plugin#exit}.
 */
public interface MemoryKill extends StepHook {
  /** How many processes were killed. */
  long count();

  /** The task that they belonged to, if known. */
  Optional<Task> task();

  /** The name of the first, if known. The user chose it. */
  Optional<String> processName();

  /**
   * Which limit it was; empty if that is unknown, or if the NUMA nodes that they were bound to ran
   * out.
   */
  Optional<LimitKind> limitKind();

  /** The size of that limit, if known. */
  Optional<Size> limit();
}
