/*
 * slurmd starts a process for each job's prolog and epilog if any plugin exports that hook. So in
 * slurmd ours stay hidden until a site's plugin has them.
 */
#pragma once

#include <stdbool.h>

enum job_hook { JOB_PROLOG, JOB_EPILOG, JOB_HOOKS };

/* Whether Slurm is to find the hook's symbol now. */
bool job_hook_is_exported(enum job_hook hook);

/*
 * In slurmd's init: exports the hooks that plugins have, now and whenever a later one has them.
 * Unless the declarations were read, it exports both.
 */
void job_hooks_follow_config(int argc, char **argv, bool declared);

/* In slurmstepd's init. Does nothing unless a site's plugin has a job hook. */
void job_hooks_step_started(void);
