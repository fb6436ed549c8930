package org.stepfence.proctrack.job;

import java.util.Optional;
import org.stepfence.accounting.StepRecord;
import org.stepfence.spi.TaskExits;

/** Something that follows a step for as long as its tasks run. */
public interface Watch {
  /** A task has ended: the first or last on this node, or one after which the step has failed. */
  default void taskEnded(TaskExits soFar) {}

  /**
   * Takes the last look, while output still reaches the user. Gives the step's record, if it has
   * the figures.
   */
  default Optional<StepRecord> lastLook() {
    return Optional.empty();
  }

  /** Lets go of threads and descriptors, and changes nothing. */
  void stop();
}
