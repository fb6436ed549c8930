/* What Java asks of the shim. Whatever can block runs on a thread of its own. */
#pragma once

#include <slurm/spank.h>

#include "link/wire.h"

/* Copies what a question may need from a hook's handle, which is valid only during the hook. */
void requests_remember(spank_t spank);
/* Calls link_answer once, on any thread. Arguments that are missing read as "". */
void requests_answer(enum question question, int64_t generation, int64_t id,
                     struct reader arguments);
void requests_cancel(bool whole_job);
/* Lets the cancellations that are under way reach the controller. */
void requests_finish(int64_t deadline);

/* Queues lines for the step's stderr. Never blocks. */
void output_print(const char *text);
/* The same, with a copy to slurmd's log. */
void output_tell(const char *text);
/* Lets the queued lines go out first, unless the reader is behind. */
void output_await(void);

/* "srun", "sbatch", "salloc" or "scrontab", whatever its file is called; elsewhere "". */
const char *slurm_client(void);
/* For the caller to free; NULL unless the user gave it. "argv" is sbatch's script and arguments. */
char *slurm_option(const char *name);
/* For an option that `slurm_option` has given. */
void slurm_option_replace(const char *name, const char *value);
/* SLURM_RESTART_COUNT in the step's environment, since Slurm leaves its item at 0. */
uint32_t slurm_restart_count(spank_t spank);
