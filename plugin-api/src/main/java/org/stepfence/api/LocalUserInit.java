package org.stepfence.api;

import java.util.List;
import java.util.OptionalInt;

/** The hook in srun that knows the step which is about to be launched. */
public interface LocalUserInit extends ClientHook {
  /** {@code S_JOB_ID}. */
  long jobId();

  /** {@code S_JOB_STEPID}. */
  StepId stepId();

  /** {@code S_JOB_ARGV}: the command and its arguments. */
  List<Bytes> argv();

  /** {@code S_JOB_NNODES}, if Slurm has laid the step out. */
  OptionalInt nodeCount();

  /** {@code S_JOB_TOTAL_TASK_COUNT}, if Slurm has laid the step out. */
  OptionalInt totalTaskCount();
}
