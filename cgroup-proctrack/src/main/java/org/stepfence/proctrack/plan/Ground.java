package org.stepfence.proctrack.plan;

import java.util.Optional;
import org.stepfence.api.Size;

/**
 * What is there before we write anything.
 *
 * @param ram the machine's memory
 * @param slurmJobLimit in Slurm's tree, the job's limit if it has one
 * @param slurmStepLimit likewise for the step
 * @param slurmSwap likewise, the swap that the step may use
 */
public record Ground(
    Size ram,
    boolean ownTree,
    Optional<Size> slurmJobLimit,
    Optional<Size> slurmStepLimit,
    Optional<Size> slurmSwap) {
  public static Ground ownTree(Size ram) {
    return new Ground(ram, true, Optional.empty(), Optional.empty(), Optional.empty());
  }
}
