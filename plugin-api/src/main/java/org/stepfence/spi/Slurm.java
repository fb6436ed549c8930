package org.stepfence.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.stepfence.api.JobEnd;
import org.stepfence.api.Size;

/**
 * Slurm, as the built-in plugin reaches it through one step's shim. Usable from any thread. A call
 * that needs the controller, another node or the name service may block, and throws {@link Refusal}
 * if it fails.
 */
public interface Slurm {
  /**
   * The part of a job's record that costs the controller little.
   *
   * @param name the job's id as Slurm shows it, such as {@code 1030_2} or {@code 1034+1}
   * @param leader the job's own id, unless it is a later component of a heterogeneous job
   * @param batchHost the node that runs the job's script, if it has one
   * @param mebibytesPerCpu 0 unless the job asks for memory in that way
   */
  record BriefRecord(
      String partition,
      Optional<String> account,
      Optional<String> qos,
      String name,
      long leader,
      Optional<String> batchHost,
      long mebibytesPerCpu,
      String adminComment) {}

  /**
   * The few variables of the step that say where it stands in its job. The user controls them. Only
   * those that the bridge's {@code Supplement} names are here.
   */
  Map<String, String> variables();

  /** The first words of the step's command. */
  List<String> commandStart();

  /** Whether the step's stderr, or its srun's, is {@code /dev/null}. */
  boolean discardsStderr();

  /** Fetched once for each job and node. */
  BriefRecord briefRecord();

  /** The job's CPUs on this node, and on all nodes of all components of a heterogeneous job. */
  record Cpus(int onNode, int total) {}

  /** As the controller counts them. */
  Cpus cpus();

  /**
   * The memory that the job asked for on this node, or that Slurm's defaults asked for it, by the
   * controller's record. Empty for none, as with {@code --mem=0}.
   */
  Optional<Size> requestedMemory();

  /** The same, but each call to the controller is made once and is given only this long. */
  Optional<Size> requestedMemory(Duration atMost);

  /** How the controller has ended the job; empty if it has not, or does not answer in this time. */
  Optional<JobEnd> jobEnd(Duration atMost);

  /** What may change in the record of a job that runs or is suspended. */
  record Running(long restarts, String adminComment) {}

  /** Empty if the controller has ended the job, or does not answer in this time. */
  Optional<Running> running(Duration atMost);

  /** Says whether the controller took it in this time. */
  boolean setAdminComment(String text, Duration atMost);

  /** The uid of the user with this name, if this node knows one. */
  OptionalLong uidOf(String name);

  /** The gid of the group with this name, if this node knows one. */
  OptionalLong gidOf(String name);

  /** What {@code SLURM_PROCID} adds to the tasks' global ids, once a task has started. */
  OptionalInt knownFirstRank();

  /** The same, from the controller if no task has started. */
  int firstRank();

  /** Kills a step on all its nodes, in all components. */
  void killStep(long job, long step);

  /** Ends a job, or all components of it, in the state OUT_OF_MEMORY. */
  void endJobOutOfMemory(long job);

  /** Has the controller print to the job's batch output, or to its salloc or srun. */
  void notifyJob(long job, String text);

  /**
   * Has slurmd write to a Unix socket, with no call to the controller.
   *
   * @param node one plain name, since Slurm would expand a host list of any size
   */
  void forward(String node, Path socket, String text);

  /** Writes printable lines to the step's stderr, and not to slurmd's log. */
  void print(String lines);
}
