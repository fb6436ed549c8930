/* How a task ended, beyond what SPANK lets a plugin read and write. */
#pragma once

#include <slurm/spank.h>

#include "common/fault.h"

/*
 * In task_exit: says that the task ran out of memory, as task/cgroup would. srun, the step's record
 * and a batch job's state all follow from that task's status.
 */
bool exit_status_out_of_memory(spank_t spank, struct fault *fault);

/* In task_exit: whether Slurm had sent the task SIGTERM or SIGKILL, as at scancel or a time limit.
 */
bool exit_status_was_stopped(spank_t spank);
