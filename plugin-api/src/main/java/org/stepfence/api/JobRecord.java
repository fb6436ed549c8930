package org.stepfence.api;

import java.util.Optional;

/** The controller's record of a job. */
public interface JobRecord {
  /** The partition in which the job runs. */
  String partition();

  /** The job's account, if it has one. */
  Optional<String> account();

  /** The job's QOS, if it has one. */
  Optional<String> qos();

  /** The CPUs allocated on this node, as Slurm counts them. */
  int cpusOnNode();

  /** The CPUs allocated on all nodes. */
  int totalCpus();
}
