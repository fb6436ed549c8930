/* Starts a process that is no child of this one. */
#pragma once

#include <stdbool.h>

struct spawn {
  const char *const *command;
  const char *const *environment;
  /* Its standard input, and where its two outputs go. The caller still closes both. */
  int input, output;
  /* Whether it leaves Slurm's job cgroups. */
  bool leave_job;
};

/* Gives errno. */
int spawn_detached(const struct spawn *spawn);

/* Gives the calling thread or process only these descriptors. Safe between fork and exec. */
bool take_descriptors(int input, int output);
