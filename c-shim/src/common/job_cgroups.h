/* Moves a step's JVM out of its job's cgroups, and a plugin's helper into them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define MOST_HIERARCHIES 8

/* The cgroup.procs files to write, one for each hierarchy that holds the job. */
struct cgroup_moves {
  size_t count;
  char files[MOST_HIERARCHIES][512];
  bool unified;
};

void cgroup_moves_out_of_job(struct cgroup_moves *exits);
void cgroup_moves_to_task(struct cgroup_moves *moves, pid_t task);
/* Adds the exit, if any, for one line of /proc/self/cgroup, which it cuts up. */
void cgroup_moves_add_exit(struct cgroup_moves *exits, char *line);
/* Moves the calling process. Safe between fork and exec. */
bool cgroup_moves_make(const struct cgroup_moves *moves);
