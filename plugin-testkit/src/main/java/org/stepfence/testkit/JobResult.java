package org.stepfence.testkit;

import java.util.List;

/**
 * What became of a job.
 *
 * @param id its id; a test's jobs count from 1
 * @param told the lines that its user saw, without the prefix {@code stepfence:}
 * @param tasks the tasks that ran their command, by rank
 * @param stepCancelled whether a plugin called {@link org.stepfence.api.RunningStep#cancelStep}
 * @param jobCancelled whether a plugin called {@link org.stepfence.api.RunningStep#cancelJob}
 * @param helpers the command of each helper that a plugin ran or started
 */
public record JobResult(
    long id,
    Fate fate,
    List<String> told,
    List<LaunchedTask> tasks,
    boolean stepCancelled,
    boolean jobCancelled,
    List<List<String>> helpers) {
  /** How far a job came. */
  public enum Fate {
    /** Its tasks ran. */
    RAN,
    /** srun or sbatch ended, for a bad option or a failed hook. */
    REJECTED,
    /** The node started no task, and stays in service. */
    REFUSED,
    /**
     * A plugin reported a {@link org.stepfence.api.NodeFault}, whose message is in {@link
     * FakeSlurm#log}.
     */
    NODE_FAULT
  }
}
