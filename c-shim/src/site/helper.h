/* A plugin's command, run as the job's user in the first task's cgroups. */
#pragma once

#include <sys/types.h>

#include "link/wire.h"

/* In user_init, when slurmstepd is in the step's working folder. */
void helper_note_folder(void);

/* While the task is fenced and has not yet run, so that its user has had no say. */
void helper_note_task(pid_t task);

struct helper {
  uid_t uid;
  /* The primary gid first. */
  struct reader gids;
  /* Lists of strings, without their counts. */
  struct reader command, environment;
  /* 0 for as long as slurmstepd lives. */
  int64_t time_ms;
};

/* Blocks until it has ended, and appends its wait status, or -1 if it was late, and its output. */
const char *helper_run(const struct helper *helper, struct buffer *strings);
