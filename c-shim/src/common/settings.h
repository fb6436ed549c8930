/* The shim's own arguments in plugstack.conf. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "common/fault.h"

#ifndef STATE_DIR
#define STATE_DIR "/run/stepfence"
#endif

enum host_choice { HOST_AUTO, HOST_EMBEDDED, HOST_SERVICE };

struct settings {
  enum host_choice host;
  /* NULL for the system's. */
  const char *jvm;
  /* For all hooks of a launch together, and for one client, slurmd, prolog or epilog hook. */
  int64_t deadline_ms;
  /* How long the node service may take to greet. */
  int64_t service_wait_ms;
  /* How long steps wait for a node service that they have lost, before any starts a JVM. */
  int64_t service_return_ms;
  /* How long reading the config and the jars may take. In slurmstepd it is part of the launch. */
  int64_t reading_ms;
  /* How long a hook may take once the tasks run. */
  int64_t exit_hook_ms;
  char config[PATH_MAX];
  /* Every argument, as Slurm split them, and the place of the first that is a rule. */
  int argc, first_rule;
  char **argv;
};

/* If one is wrong, it still reads the others. */
bool settings_read(int argc, char **argv, struct settings *settings, struct fault *fault);
