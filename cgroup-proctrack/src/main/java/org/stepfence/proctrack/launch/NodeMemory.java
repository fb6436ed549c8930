package org.stepfence.proctrack.launch;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.stepfence.api.Size;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Log;

/**
 * What Slurm has for jobs on a node. The controller is asked once an hour, whatever the number of
 * JVMs.
 */
public record NodeMemory(Store store, Sweeper.SlurmController controller) {
  private static final Log LOG = new Log(NodeMemory.class);
  private static final Duration LIFE = Duration.ofHours(1);

  /** So that a silent controller holds up few launches. */
  private static final Duration LIFE_OF_SILENCE = Duration.ofMinutes(1);

  /** {@code bytes} is 0 if the controller has never said. */
  private record Known(long bytes, Instant until) {}

  Optional<Size> of(String node) {
    Path file = store.folder().resolve(node).resolve("memory");
    Known known = StateFile.readObject(file, Known.class).orElse(new Known(0, Instant.EPOCH));
    Instant now = Instant.now();
    if (now.isAfter(known.until())) {
      try {
        known = new Known(controller.memoryForJobs(node).bytes(), now.plus(LIFE));
      } catch (IOException e) {
        LOG.warn(
            "cannot learn the RealMemory of {}: {}; while it is unknown, only AllJobsMemoryCap lets the node lend",
            node,
            e.getMessage());
        known = new Known(known.bytes(), now.plus(LIFE_OF_SILENCE));
      }
      StateFile.writeObject(file, known);
    }
    return known.bytes() == 0 ? Optional.empty() : Optional.of(new Size(known.bytes()));
  }
}
