package org.stepfence.api;

/** What set a memory limit. */
public enum LimitKind {
  /** {@code --fence-task-mem} or {@code DefaultTaskMemory}. */
  TASK,
  /** The memory that Slurm allocated to the step. */
  STEP,
  /**
   * The memory that Slurm allocated to the job, or under {@code RequestedMemoryFactor} the limit
   * that follows from its request or from {@code DefaultMemoryPerCPU}.
   */
  JOB,
  /** A site's cap on the job, or its limit for a job that was allocated no memory. */
  SITE_CAP,
  /** {@code UserMemoryQuota}. */
  USER_QUOTA,
  /** {@code AllJobsMemoryCap}. */
  NODE_CAP,
  /** The machine's memory. */
  MACHINE
}
