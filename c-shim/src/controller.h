/* Calls to slurmctld. Each may block, and gives NULL or Slurm's words for the failure. */
#pragma once

#include "wire.h"

/* Appends partition, account, QOS, CPUs here and CPUs in all. One call per job and node. */
const char *controller_job_record(uint32_t job_id, struct buffer *strings);
const char *controller_kill_step(uint32_t job_id, uint32_t step_id);
const char *controller_cancel_job(uint32_t job_id);
