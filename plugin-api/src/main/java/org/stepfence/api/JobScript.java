package org.stepfence.api;

import java.util.Optional;

/** The prolog or epilog. */
public interface JobScript extends Hook, WithOptions {
  /** {@code S_JOB_ID}. */
  long jobId();

  /** {@code S_JOB_UID}. */
  long uid();

  /** {@code S_JOB_GID}. */
  long gid();

  /** Slurm's name for this node. */
  String nodeName();

  /**
   * A variable of the job-control environment, by its name without {@code SPANK_}. Users can set
   * these.
   */
  Optional<Bytes> jobControlVariable(String name);

  /** As {@link Job#record}. */
  JobRecord record();

  /**
   * What Slurm gives a {@code Prolog} or {@code Epilog} script, such as {@code SLURM_JOB_USER}.
   * Users can set only the variables that start with {@code SPANK_}.
   */
  Variables environment();

  /** The job's GPUs on this node, from {@code SLURM_JOB_GPUS}. */
  IdSet gpus();
}
