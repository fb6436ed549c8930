package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.stepfence.accounting.MemoryRequest;

/**
 * The controller, for a job that is to run again with another size. Only the trial and the resize
 * have the user's rights, so that the user's limits apply. Root makes the other calls, which
 * neither {@code PrivateData} nor a rate limit then stops.
 *
 * <p>A call that fails with anything but {@link Rejected} may have taken effect, and may work
 * later.
 */
interface Requeuer {
  /** {@code id} is the element's own, in an array. All three come from the job's credential. */
  record OwnedJob(long id, long uid, long gid) {}

  /** The controller has answered, and said no. */
  final class Rejected extends IOException {
    private static final long serialVersionUID = 1;

    Rejected(String message) {
      super(message);
    }
  }

  /** Empty if the controller has forgotten the job. */
  Optional<JobView> look(OwnedJob job) throws IOException;

  /** The MiB per CPU that it asked for, before {@code MaxMemPerCPU} divided them, if Slurm says. */
  OptionalLong askedPerCpu(JobView job) throws IOException;

  /** For a job that has started, of whose partitions Slurm shows only one. */
  boolean mayHaveOtherPartitions(JobView job) throws IOException;

  /** They may be a few seconds old, but no older than this. */
  ClusterLimits limits(Duration age) throws IOException;

  /**
   * Slurm's words, if it would reject a new job of this shape. Nothing is submitted. Empty also if
   * the user gets no quick answer.
   */
  Optional<String> rejection(JobView job, long cpus, MemoryRequest memory);

  /** Whether the job alone is larger than the limit on many jobs' memory that it waits for. */
  boolean exceedsSharedLimit(JobView job) throws IOException;

  /** Does nothing to a job that was running, and no longer is. */
  void requeue(JobView job) throws IOException;

  /** Sets the earliest start of a job that waits. */
  void startIn(JobView job, Duration time) throws IOException;

  /** For a job that waits. Slurm may keep a size that it has rejected. */
  void setMemory(JobView job, MemoryRequest memory) throws IOException;

  /** Whether Slurm surely has nodes for a new job of this shape. Nothing is submitted. */
  boolean couldStart(JobView job) throws IOException;

  /** For a job that waits. */
  void setExcludedNodes(JobView job) throws IOException;

  void cancel(JobView job) throws IOException;
}
