package org.stepfence.spi;

import java.nio.file.Path;
import java.time.Duration;
import org.stepfence.api.Fence;

/** The bridge, as the built-in plugin sees it for one step. Usable from any thread. */
public interface StepHost {
  /** Whether this JVM is the node service. */
  boolean isService();

  /** From now on, every plugin's {@code fence()} gives this. */
  void publish(Fence fence);

  /** Queues the site plugins' hooks for an event, which run before their {@code exit}. */
  void announce(StepEvent event);

  /** Whether a site's plugin has {@code jobSummary}. */
  boolean wantsSummary();

  /** While a task's exit is handled: Slurm is to see that task as out of memory. */
  void markOutOfMemory();

  /**
   * During {@code tasksForked}: each task's epilog is first to write this value, as root. The
   * file's folder is made if it is missing.
   */
  void writeBeforeTaskEpilog(Path file, String value);

  /** During a hook: how much longer the shim waits for it. */
  Duration timeLeft();

  /** Slurm, through this step's shim. */
  Slurm slurm();

  /** Writes one line to this step's slurmd log at info level, and not to the user. */
  void log(String line);

  /** Whether that log takes debug lines. */
  default boolean debugs() {
    return false;
  }
}
