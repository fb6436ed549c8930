/* Tells Slurm that a task ran out of memory, as task/cgroup would. */
#pragma once

#include <slurm/spank.h>

#include "common/fault.h"

/* In task_exit. srun, the step's record and a batch job's state all follow from that task's status.
 */
bool exit_status_out_of_memory(spank_t spank, struct fault *fault);
