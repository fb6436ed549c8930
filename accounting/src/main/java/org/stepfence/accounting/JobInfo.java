package org.stepfence.accounting;

import org.jspecify.annotations.Nullable;

/**
 * A record's job. Outside the batch step, the words come from an environment that the user
 * controls.
 *
 * @param restarts which run of a requeued job this is; always 0 for a kill in the batch step
 * @param nodes all of the job's nodes; 0 if the step's shim is too old to say, and so has not given
 *     the request either
 * @param started when its first step started on this node
 * @param askedBytes what it was allocated, or else what it requested, on this node
 * @param limit its limit on this node
 * @param submittedBytes its user's own figure, if Slurm divided that and added CPUs to keep within
 *     {@code MaxMemPerCPU}; 0 if that may have happened
 * @param takesSizedJobs whether the node would give a sized job all that it asked for; null for no
 */
public record JobInfo(
    @Nullable String name,
    @Nullable String partition,
    @Nullable String account,
    @Nullable Long arrayJobId,
    long restarts,
    int nodes,
    String started,
    @Nullable MemoryRequest request,
    @Nullable Long askedBytes,
    int cpus,
    @Nullable LimitRecord limit,
    @Nullable Long submittedBytes,
    @Nullable Sized sized,
    @Nullable Boolean takesSizedJobs) {
  /** The request as its user gave it; null if that is unknown. */
  @Nullable MemoryRequest submitted() {
    return request == null || submittedBytes == null
        ? request
        : submittedBytes == 0 ? null : new MemoryRequest(request.per(), submittedBytes);
  }
}
