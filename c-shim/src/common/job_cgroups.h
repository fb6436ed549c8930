/* Moves a step's JVM out of its job's cgroups, and a plugin's helper into them. */
#pragma once

#include <sys/types.h>

#include "link/wire.h"

/* Each appends the cgroup.procs files to write, one for each hierarchy that holds the job. */
void cgroup_moves_to_task(struct buffer *moves, pid_t task);
/* True if the job holds this process on cgroup v2. */
bool cgroup_moves_out_of_job(struct buffer *moves);
/* The same for one line of /proc/self/cgroup, which it cuts up. */
bool cgroup_moves_add_exit(struct buffer *moves, char *line);
/* Moves the calling process. Safe between fork and exec. */
bool cgroup_moves_make(const struct buffer *moves);
