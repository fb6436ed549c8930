/* The one step of this slurmstepd. Forked tasks read their copy. */
#pragma once

#include <sys/types.h>

#include "common/settings.h"

struct step {
  struct settings settings;
  bool is_extern;
  bool connected;
  /* The launch's first failure, unless the verdict is OK. */
  struct fault fault;
  /* What is left of the deadline. Slurm's own work between hooks does not count. */
  int64_t launch_left_ms;
  int64_t task_exits_left_ms;
  int64_t end_left_ms;
  size_t task_count, forked_count, exited_count;
  /* The status of the first task that failed, and whether Slurm had told any task to end. */
  uint32_t first_failure;
  bool stopped;
  pid_t *pids;
  /* Local id, global id and pid of each forked task. */
  int64_t *tasks;
};

#define NUMBERS_PER_TASK 3

extern struct step the_step;
