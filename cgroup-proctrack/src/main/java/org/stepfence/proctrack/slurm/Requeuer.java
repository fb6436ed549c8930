package org.stepfence.proctrack.slurm;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.stepfence.proctrack.report.MemoryRequest;

/**
 * Changes one job with its user's rights, so that every limit applies as if the user had typed the
 * command.
 */
public interface Requeuer {
  /** {@code shown} is its id as Slurm shows it, which names one element of an array. */
  record OwnedJob(String shown, long uid, long gid) {}

  /**
   * What the controller knows of a running job.
   *
   * @param shape the options of sbatch that would ask for the same, but for its memory
   */
  record Submission(
      boolean isRunning,
      boolean mayRequeue,
      long restarts,
      String partition,
      long cpusPerNode,
      List<String> shape) {}

  Submission submission(OwnedJob job) throws IOException;

  /** Why no node of the job's partition could give it this memory, if that is certain. */
  Optional<String> partitionsLimit(OwnedJob job, Submission submission, MemoryRequest memory)
      throws IOException;

  /**
   * Slurm's words, if it would reject a new job of this shape with this memory. Nothing is
   * submitted.
   */
  Optional<String> rejection(OwnedJob job, Submission submission, MemoryRequest memory)
      throws IOException;

  /** Does nothing to a job that no longer runs. */
  void requeue(OwnedJob job) throws IOException;

  /** For a job that waits. Slurm may keep a size that it has rejected. */
  void setMemory(OwnedJob job, MemoryRequest memory) throws IOException;

  void cancel(OwnedJob job) throws IOException;
}
