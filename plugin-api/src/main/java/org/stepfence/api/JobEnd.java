package org.stepfence.api;

/** How a job ended, in the words of Slurm's states. */
public enum JobEnd {
  COMPLETED,
  /** Its script or a task exited with another code than 0, or died of a signal. */
  FAILED,
  CANCELLED,
  TIMEOUT,
  PREEMPTED,
  REQUEUED,
  NODE_FAIL,
  OUT_OF_MEMORY,
  /** Slurm told its tasks to end, and the controller did not say why. */
  STOPPED,
  UNKNOWN
}
