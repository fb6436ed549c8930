package org.stepfence.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The controller's record of a job, as it was when this node first asked. The user chooses its
 * name, working folder and comment.
 */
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

  /** The job's name. */
  String name();

  /** The folder that the job was submitted from, or its {@code --chdir}. */
  Bytes workingDirectory();

  /** The time limit; empty for none. */
  Optional<Duration> timeLimit();

  /**
   * The generic resources allocated on this node, such as GPUs. The controller lists none for a job
   * that is over, so in the epilog use {@link JobScript#gpus}.
   */
  List<Gres> gres();

  /** The names of all its nodes, in Slurm's order. */
  List<String> nodes();

  /** Its {@code --comment}, if it has one. */
  Optional<String> comment();
}
