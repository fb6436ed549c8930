/* Slurm forks a task's epilog from slurmstepd and calls no hook, so this acts in the fork itself.
 */
#pragma once

#include <sys/types.h>

#include "link/wire.h"

/* In init, on the thread that Slurm forks from. Both stay valid, and fill as tasks are forked. */
void task_epilog_watch(const pid_t *pids, const size_t *count);
/* Each epilog is to write this value first. The file's folder is made if it is missing. */
void task_epilog_add_write(const char *path, const char *value);
/* After the last task's epilog. */
void task_epilog_stop(void);
