package org.stepfence.api;

import java.util.List;
import java.util.Optional;

/** A hook in slurmstepd, after the tasks are forked. */
public interface StepHook extends StepFacts, WithOptions, WithOutput {
  /** The step's tasks on this node, by local id. The extern step has none. */
  List<Task> tasks();

  /** {@code S_JOB_PID_TO_LOCAL_ID} and {@code S_JOB_PID_TO_GLOBAL_ID}. */
  default Optional<Task> taskByPid(long pid) {
    return tasks().stream().filter(task -> task.pid() == pid).findFirst();
  }

  /** {@code S_JOB_LOCAL_TO_GLOBAL_ID}. */
  default Optional<Task> taskByLocalId(int localId) {
    return tasks().stream().filter(task -> task.localId() == localId).findFirst();
  }

  /** {@code S_JOB_GLOBAL_TO_LOCAL_ID}; empty for a task on another node. */
  default Optional<Task> taskByGlobalId(int globalId) {
    return tasks().stream().filter(task -> task.globalId() == globalId).findFirst();
  }

  /** The limits that hold the step; empty under {@code Enforce=no} and before it is fenced. */
  Optional<Fence> fence();

  /** A handle on the step that outlasts this hook. */
  RunningStep running();
}
