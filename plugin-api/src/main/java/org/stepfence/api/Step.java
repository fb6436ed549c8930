package org.stepfence.api;

import java.util.List;

/** A step, as far as it lies on this node. */
public interface Step {
  /** {@code S_JOB_STEPID}. */
  StepId id();

  /** {@code S_STEP_ALLOC_MEM}. A step that asked for none has as much as its job. */
  StepMemory memory();

  /**
   * {@code S_STEP_ALLOC_CORES}, with their CPU ids.
   *
   * @throws NodeFault if Slurm's own mapping from cores to CPUs cannot be reached
   */
  StepCores cores();

  /** {@code S_JOB_ARGV}: the command and its arguments. */
  List<Bytes> argv();

  /** {@code S_JOB_NNODES}: the step's nodes. */
  int nodeCount();

  /** {@code S_JOB_NODEID}: this node's place among them, from 0. */
  int nodeId();

  /** {@code S_JOB_LOCAL_TASK_COUNT}. */
  int localTaskCount();

  /** {@code S_JOB_TOTAL_TASK_COUNT}. */
  int totalTaskCount();

  /** {@code S_JOB_NCPUS}. */
  int cpuCount();

  /** {@code S_STEP_CPUS_PER_TASK}. */
  int cpusPerTask();

  /** The pid of the step's slurmstepd. */
  long slurmstepdPid();
}
