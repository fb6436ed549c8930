package org.stepfence.api;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A job, as far as it lies on this node. */
public interface Job {
  /** {@code S_JOB_ID}: an array element's or het component's own id. */
  long id();

  /** {@code S_JOB_UID}. */
  long uid();

  /** {@code S_JOB_GID}. */
  long gid();

  /** {@code S_JOB_SUPPLEMENTARY_GIDS}. */
  List<Long> supplementaryGids();

  /** The name of {@link #uid}, if this node knows it. Looked up on first use. */
  Optional<String> userName();

  /**
   * The names that this node knows for the primary and supplementary gids. Looked up on first use.
   */
  Set<String> groupNames();

  /** {@code S_JOB_ALLOC_MEM}. */
  JobMemory memory();

  /**
   * {@code S_JOB_ALLOC_CORES}, with their CPU ids.
   *
   * @throws NodeFault if Slurm's own mapping from cores to CPUs cannot be reached
   */
  JobCores cores();

  /**
   * {@code S_JOB_ARRAY_ID} and {@code S_JOB_ARRAY_TASK_ID}, if the job is part of an array. Outside
   * the batch step Slurm takes them from the user's environment.
   */
  Optional<ArrayElement> arrayElement();

  /** {@code S_SLURM_RESTART_COUNT}, which Slurm leaves at 0 even for a requeued job. */
  int restartCount();

  /**
   * What the controller knows of the job, which a user cannot forge. It is fetched on first use,
   * once per job and node. To use it in {@link Plugin#userInit}, read it first in an earlier hook.
   *
   * @throws Refusal if the controller does not answer in time
   * @throws IllegalStateException if its first use is in {@link Plugin#userInit}
   */
  JobRecord record();
}
