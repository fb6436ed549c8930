package org.stepfence.bridge.dispatch;

import org.stepfence.api.SlurmVersion;

/**
 * What Slurm tells in every context.
 *
 * @param nodeName empty in clients and in slurmd
 * @param jobId 0 in clients and in slurmd
 * @param uid the job's, or where there is no job, the process's; the same for {@code gid}
 */
public record Facts(SlurmVersion slurmVersion, String nodeName, long jobId, long uid, long gid) {}
