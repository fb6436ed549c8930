package org.stepfence.proctrack.summary;

import java.nio.file.Path;
import java.util.Map;
import org.stepfence.api.Refusal;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.StateFile;
import org.stepfence.spi.Slurm;

/**
 * A file that is on a node for as long as the gatherer lacks some of its figures. When the job ends
 * that node may have no JVM to ask, but its slurmd tells whether the file is there.
 */
record UnsentMark(JobFolder job) {
  /** The shim's words for {@code ENOENT}, in any locale. */
  private static final String NO_FILE = "No such file or directory";

  private Path file() {
    return job.folder().resolve("unsent");
  }

  void set() {
    if (!file().toFile().exists()) {
      StateFile.write(file(), Map.of());
    }
  }

  void clear() {
    file().toFile().delete();
  }

  /**
   * Asks from another node. A message to the file always fails, as it is no socket, and slurmd
   * passes the cause back. Any other cause than a missing file leaves a doubt.
   */
  boolean isSurelyClear(Slurm slurm) {
    try {
      slurm.forward(job.node(), file(), "?");
      return false;
    } catch (Refusal e) {
      return String.valueOf(e.getMessage()).contains(NO_FILE);
    }
  }
}
