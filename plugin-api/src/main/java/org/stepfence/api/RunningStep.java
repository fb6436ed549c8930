package org.stepfence.api;

import java.time.Duration;

/**
 * A handle on a step, usable from any thread. After {@link Plugin#exit}, telling and cancelling do
 * nothing.
 */
public interface RunningStep extends WithOutput {
  /** Asks Slurm to kill the step on all its nodes. Returns at once; a failure is logged. */
  void cancelStep();

  /**
   * Asks Slurm to cancel the whole job, with all components of a heterogeneous one, but none of the
   * rest of its array. Returns at once; a failure is logged.
   */
  void cancelJob();

  /**
   * Runs a helper as the job's user and groups, and waits for it. It is in the first task's
   * cgroups, under the same limits, and has the step's environment and working folder. It has no
   * input, none of our descriptors, and no task's private mounts, not even those of {@code
   * job_container/tmpfs}. Helpers can run from {@link Plugin#taskInitPrivileged} to {@link
   * Plugin#lastTaskExit}, but not in the extern step.
   *
   * @param deadline when its process group is killed; keep it well below the hook's own
   * @param command the program's absolute path, and its arguments
   * @throws Refusal if it cannot be started
   * @throws IllegalStateException outside those hooks
   * @throws IllegalArgumentException for a relative path, or a deadline that is not above 0 and at
   *     most 7 days
   */
  HelperExit runHelper(Duration deadline, String... command);

  /**
   * Starts such a helper and returns at once. It is killed when the step ends. If it cannot start
   * or fails before then, that is logged with its output. It outlives a restart of the node
   * service, after which its failure is not logged. So do not start it again in {@link
   * Plugin#resume}. In a hook about a task, test {@code task().localId() == 0} to start it once.
   */
  void startHelper(String... command);
}
