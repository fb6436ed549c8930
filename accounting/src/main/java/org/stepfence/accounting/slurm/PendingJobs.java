package org.stepfence.accounting.slurm;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.api.Size;

/** The controller's waiting jobs, and the change of what they reserve. */
public interface PendingJobs {
  /**
   * One job, or one element of an array.
   *
   * @param array the array's id, or else the job's own
   * @param element its index; empty for a job that is no array
   * @param mebibytes the value of its memory option, whichever that is
   * @param partitions with commas between them, as are the {@code qos}
   */
  record Job(
      long id,
      long array,
      String element,
      long uid,
      long gid,
      String name,
      String partitions,
      String qos,
      String account,
      long mebibytes,
      Accounting.Tres requested,
      int cpusPerTask,
      boolean asksPerGpu,
      boolean isBatch,
      boolean isHeterogeneous,
      boolean mayRequeue,
      int restarts,
      String reason,
      String comment) {
    Job asElement(long index) {
      return new Job(
          id,
          array,
          Long.toString(index),
          uid,
          gid,
          name,
          partitions,
          qos,
          account,
          mebibytes,
          requested,
          cpusPerTask,
          asksPerGpu,
          isBatch,
          isHeterogeneous,
          mayRequeue,
          restarts,
          reason,
          comment);
    }
  }

  /**
   * A partition.
   *
   * @param nodes those that can be given a job
   * @param mostPerCpu its {@code MaxMemPerCPU}, or 0; and likewise its {@code MaxMemPerNode}
   */
  record Partition(List<String> nodes, long mostPerCpu, long mostPerNode) {}

  /** A node that can be given a job, as one of its partitions has it. */
  record Node(
      String partition, String name, long cpus, long mebibytes, long usedCpus, long usedMib) {}

  /** What became of a change. */
  sealed interface Update {
    record Made() implements Update {}

    /** The one job that was named has started or ended meanwhile. */
    record TooLate() implements Update {}

    record Refused(String why) implements Update {}
  }

  /** Through Slurm's commands, with the caller's rights. */
  static PendingJobs real() {
    return new SlurmPendingJobs();
  }

  /** In the order in which Slurm would start them. It takes one call, or two. */
  List<Job> all() throws IOException;

  /** It takes one call. */
  List<Node> nodes() throws IOException;

  /** By name. It takes two calls. */
  Map<String, Partition> partitions(List<Node> nodes) throws IOException;

  /** Each node's {@code RealMemory}, by its name. */
  Map<String, Size> memoryOfNodes() throws IOException;

  /**
   * As in a {@link MemoryRequest}. squeue does not say, so it takes a call. Empty if that is in
   * doubt.
   */
  Optional<String> memoryIsPer(Job job) throws IOException;

  /**
   * Gives jobs a comment and then their memory.
   *
   * @param ids as scontrol takes them
   * @param asUser whether the user of {@code first} sets the memory, in a second call
   */
  Update update(String ids, Job first, String comment, MemoryRequest memory, boolean asUser)
      throws IOException;
}
