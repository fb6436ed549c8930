/* Acts on a job through Slurm. Each call may block, and gives NULL or the cause of a failure. */
#pragma once

#include "link/wire.h"

/* In every component that the step runs in. */
const char *controller_kill_step(uint32_t job_id, uint32_t step_id);
/* The SLURM_PROCID of the first task of this node's component. */
const char *controller_first_rank(uint32_t job_id, uint32_t step_id, uint32_t *rank);

/* Both end all components of a heterogeneous job, and just one element of an array. */
const char *controller_cancel_job(uint32_t job_id);
const char *controller_end_job_out_of_memory(uint32_t job_id);

/* To the batch output, or to the terminal of salloc or srun. */
const char *controller_notify_job(uint32_t job_id, const char *text);
/* To a Unix socket on one node, through its slurmd and not the controller. */
const char *slurmd_forward(const char *node, const char *socket, const char *text);
