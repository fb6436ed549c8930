package org.stepfence.proctrack.report;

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
    @Nullable LimitRecord limit) {}
