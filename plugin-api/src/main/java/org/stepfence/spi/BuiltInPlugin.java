package org.stepfence.spi;

import org.stepfence.api.Plugin;
import org.stepfence.api.StepHook;

/** The built-in plugin, which also keeps the node's counters. */
public interface BuiltInPlugin extends Plugin {
  /**
   * All of the step's tasks on this node are forked, and none runs yet. Called once, in place of
   * {@code taskPostFork}, and before any site plugin hears of a task. The extern step has {@code
   * externPostFork} instead.
   */
  default void tasksForked(StepHook hook) throws Exception {}

  /**
   * All plugins together took this long over one message of the shim, named by its SPANK hook. The
   * call for {@code exit} is the last of all.
   */
  default void hookTimed(String hook, long nanos) {}

  /**
   * A task has ended. Called at least for the first task to end on this node, the first to fail and
   * the last, before any plugin's {@code lastTaskExit}.
   */
  default void taskEnded(TaskExits exits) {}

  /** The step ends, and a site's plugin awaits the job's summary before its own {@code exit}. */
  default void sumUpEarly() {}

  /** Some plugin refused the step. Called at most once, before {@code exit}. */
  default void refused() {}

  /**
   * The shim went away before {@code exit}: let go of threads and descriptors, and change nothing.
   */
  default void abandoned() {}
}
