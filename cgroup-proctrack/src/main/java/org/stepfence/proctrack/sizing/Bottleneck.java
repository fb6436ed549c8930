package org.stepfence.proctrack.sizing;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.slurm.PendingJobs.Job;
import org.stepfence.accounting.slurm.PendingJobs.Node;

/** What may hold the waiting jobs back, as far as it matters to the sizer's pace. */
public enum Bottleneck {
  /** No job waits. */
  NONE,
  /** The CPUs run out first, so a smaller reservation would start no job sooner. */
  CPUS,
  /** Memory may run out first, or a waiting job is sized and must be looked after. */
  MEMORY;

  public static final int LONGEST_PAUSE_SECONDS = 60;

  /** The seconds until the next round. A queue that CPUs hold back is read ever less often. */
  public int pauseAfter(int lastPause, int interval) {
    return this == CPUS ? Math.min(2 * lastPause, LONGEST_PAUSE_SECONDS) : interval;
  }

  static Bottleneck of(List<Job> waiting, List<Node> nodes) {
    if (waiting.isEmpty()) {
      return NONE;
    }
    Map<String, Double> leastMibPerCpu = new HashMap<>();
    for (Node node : nodes) {
      if (node.usedMib() * node.cpus() > node.usedCpus() * node.mebibytes()) {
        return MEMORY;
      }
      leastMibPerCpu.merge(node.partition(), (double) node.mebibytes() / node.cpus(), Math::min);
    }
    for (Job job : waiting) {
      if (AdminComment.sized(job.comment()).isPresent()) {
        return MEMORY;
      }
      for (String partition : job.partitions().split(",", -1)) {
        double share = job.requested().cpus() * leastMibPerCpu.getOrDefault(partition, 0.0);
        if (job.requested().mebibytes() > share) {
          return MEMORY;
        }
      }
    }
    return CPUS;
  }
}
