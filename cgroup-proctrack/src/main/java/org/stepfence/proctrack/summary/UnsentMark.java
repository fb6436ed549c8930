package org.stepfence.proctrack.summary;

import org.stepfence.api.Refusal;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.relay.JobSocket;
import org.stepfence.spi.Slurm;

/**
 * A file that is on a node for as long as the gatherer lacks some of its figures. When the job ends
 * that node may have no JVM to ask, but its slurmd tells whether the file is there.
 */
record UnsentMark(Job job) {

  private static final String FILE = "unsent";

  private record Empty() {}

  void set() {
    if (job.names(FILE).isEmpty()) {
      job.save(FILE, new Empty());
    }
  }

  void clear() {
    job.delete(FILE);
  }

  /**
   * Asks from another node. A message to the file always fails, as it is no socket, and slurmd
   * passes the cause back. Any other cause than a missing file leaves a doubt.
   */
  boolean isSurelyClear(Slurm slurm) {
    try {
      slurm.forward(job.node(), job.file(FILE), "?");
      return false;
    } catch (Refusal e) {
      return JobSocket.wasMissing(e);
    }
  }
}
