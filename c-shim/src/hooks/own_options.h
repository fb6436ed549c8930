/*
 * Keeps a job's --fence-* options from the jobs that it submits. Slurm hands options to a job's
 * sruns in variables, which sbatch and salloc read too, and before any JVM could run.
 */
#pragma once

#include <slurm/spank.h>

/* In the init of a command that starts a new job, before Slurm reads the variables. */
void own_options_drop_inherited(void);

/* After the command's options: notes in the new job's environment which ones it was given. */
void own_options_note(spank_t spank);
