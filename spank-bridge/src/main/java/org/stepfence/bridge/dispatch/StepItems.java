package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;

/** The SPANK items that only slurmstepd has. */
public record StepItems(
    StepId id,
    Optional<ArrayElement> arrayElement,
    int restartCount,
    int nodeCount,
    int nodeId,
    int localTaskCount,
    int totalTaskCount,
    int cpusPerTask,
    int cpuCount,
    long slurmstepdPid,
    boolean canPrependArgv,
    List<Long> supplementaryGids,
    JobMemory jobMemory,
    Optional<JobCores> jobCores,
    StepMemory stepMemory,
    Optional<StepCores> stepCores) {}
