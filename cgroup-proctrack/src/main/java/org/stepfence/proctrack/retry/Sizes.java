package org.stepfence.proctrack.retry;

import org.stepfence.accounting.MemoryRequest;

/**
 * The arithmetic of a resize, in MiB. Above {@code MaxMemPerCPU}, Slurm multiplies a job's CPUs and
 * divides its request by the same factor, and shows only the result.
 */
final class Sizes {
  private Sizes() {}

  static MemoryRequest like(MemoryRequest kind, long mebibytes) {
    return new MemoryRequest(kind.per(), mebibytes << 20);
  }

  static long of(MemoryRequest request) {
    return request.bytes() >> 20;
  }

  /** Whether Slurm could have made the one of the other. */
  static boolean isDivided(long asked, long shown) {
    return shown > 0 && asked > shown && divideUp(asked, divideUp(asked, shown)) == shown;
  }

  private static long divideUp(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }

  /** What grows with a resize, whatever Slurm divides: the memory of a node, or of a task. */
  static long measure(JobView job, MemoryRequest kind) {
    return job.minMemory() * (kind.isPerNode() ? 1 : job.cpusPerTask());
  }

  /** The CPUs of a running job, less those that Slurm added for its memory. */
  static long askedCpus(JobView job, MemoryRequest had) {
    boolean divided = !had.isPerNode() && isDivided(of(had), job.minMemory());
    return Math.max(job.nodes(), job.cpus() / (divided ? divideUp(of(had), job.minMemory()) : 1));
  }

  /** {@code before} is the job's {@link #measure} with the size that it {@code had}. */
  static ClusterLimits.Need need(
      MemoryRequest had, long before, long cpusPerNode, MemoryRequest next) {
    if (next.isPerNode()) {
      return new ClusterLimits.Need(of(next), of(next));
    }
    long cpusPerTask = Math.max(1, before / of(had));
    return new ClusterLimits.Need(
        of(next) * Math.max(cpusPerNode, cpusPerTask), of(next) * cpusPerTask);
  }
}
