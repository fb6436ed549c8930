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
}
