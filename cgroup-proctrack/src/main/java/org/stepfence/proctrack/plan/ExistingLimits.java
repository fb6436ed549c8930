package org.stepfence.proctrack.plan;

import java.util.Optional;
import java.util.function.Supplier;
import org.stepfence.api.Size;

/**
 * What is there before we write anything.
 *
 * @param ram the machine's memory, without reserved huge pages; only a cap in percent asks
 * @param tasksShareCgroup whether Slurm has put several of the step's tasks in one memory cgroup
 * @param slurmJobLimit in Slurm's tree, the job's limit if it has one
 * @param slurmStepLimit likewise for the step
 * @param slurmSwap likewise, the swap that the step may use
 * @param slurmJobHigh likewise, the {@code memory.high} above which the job is slowed down
 * @param slurmStepHigh likewise for the step
 */
public record ExistingLimits(
    Supplier<Size> ram,
    boolean ownTree,
    boolean tasksShareCgroup,
    Optional<Size> slurmJobLimit,
    Optional<Size> slurmStepLimit,
    Optional<Size> slurmSwap,
    Optional<Size> slurmJobHigh,
    Optional<Size> slurmStepHigh) {
  public static ExistingLimits ownTree(Supplier<Size> ram) {
    return new ExistingLimits(
        ram,
        true,
        false,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty());
  }
}
