package org.stepfence.accounting;

import org.jspecify.annotations.Nullable;

/**
 * What a step asked of its job on one node.
 *
 * @param command the name of its program
 * @param own the memory option that its srun gave
 * @param bytes the memory that Slurm allocated to it
 * @param togetherBytes the memory of the steps with an option of their own that ran when it
 *     started, with its own
 * @param leastBytes the least limit for the step that its limits per task would allow
 * @param alertPercent the lower of its signal's and the site's warning's share of a limit
 */
public record StepRequest(
    @Nullable String command,
    @Nullable MemoryRequest own,
    @Nullable Long bytes,
    @Nullable Long togetherBytes,
    @Nullable Long leastBytes,
    @Nullable Double alertPercent) {
  static final StepRequest UNKNOWN = new StepRequest(null, null, null, null, null, null);
}
