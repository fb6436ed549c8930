package org.stepfence.api;

import java.util.Optional;

/**
 * The memory allocated to a job on this node. {@link StepMemory} is a separate type, so that the
 * compiler rejects a mix-up.
 *
 * @param size empty where Slurm does not schedule memory
 */
public record JobMemory(Optional<Size> size) {
  /** From Slurm's figure, in which 0 stands for no allocation. */
  public static JobMemory ofSlurm(long mebibytes) {
    return new JobMemory(Size.ofSlurm(mebibytes));
  }
}
