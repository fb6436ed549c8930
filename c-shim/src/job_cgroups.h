/* Slurm's own cgroups, as far as they would put a step's JVM on the job's account. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MOST_HIERARCHIES 8

/* The cgroup.procs files that lead out of the job, one for each hierarchy in which we are in it. */
struct cgroup_exits {
  size_t count;
  char files[MOST_HIERARCHIES][512];
  bool unified;
};

void cgroup_exits_find(struct cgroup_exits *exits);
/* Adds the exit, if any, for one line of /proc/self/cgroup, which it cuts up. */
void cgroup_exits_add(struct cgroup_exits *exits, char *line);
/* Moves the calling process out. Safe between fork and exec. */
bool cgroup_exits_take(const struct cgroup_exits *exits);
