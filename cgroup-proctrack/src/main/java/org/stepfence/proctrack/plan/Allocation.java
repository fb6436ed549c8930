package org.stepfence.proctrack.plan;

import java.util.List;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;

/**
 * What Slurm gave a step and its job on this node.
 *
 * @param ranks the {@code SLURM_PROCID} of each task on this node, by local id
 * @param launcherDaemon whether the task is no rank but an MPI launcher's daemon, with ranks below
 *     it
 */
public record Allocation(
    JobMemory jobMemory,
    JobCores jobCores,
    StepId stepId,
    StepMemory stepMemory,
    StepCores stepCores,
    List<Integer> ranks,
    boolean launcherDaemon) {}
