/* Without the node service, nothing of ours would outlive a slurmstepd that is killed. */
#pragma once

/* Leaves a shell that waits for this process to end, and then sweeps. Only the first call counts.
 */
void sweep_after_start(void);
/* Tells that shell that the step has cleaned up after itself. */
void sweep_after_dismiss(void);
