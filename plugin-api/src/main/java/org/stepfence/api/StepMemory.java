package org.stepfence.api;

import java.util.Optional;

/**
 * The memory allocated to a step on this node. {@link JobMemory} is a separate type, so that the
 * compiler rejects a mix-up.
 *
 * @param size empty where Slurm does not schedule memory
 */
public record StepMemory(Optional<Size> size) {
  /** From Slurm's figure, in which 0 stands for no allocation. */
  public static StepMemory ofSlurm(long mebibytes) {
    return new StepMemory(Size.ofSlurm(mebibytes));
  }
}
