/* The shim's own arguments in plugstack.conf. */
#pragma once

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
  /* Every argument, as Slurm split them. */
  int argc;
  char **argv;
};

bool settings_read(int argc, char **argv, struct settings *settings, struct fault *fault);

/* How long the node service may take to greet. */
static inline int64_t service_wait_ms(const struct settings *settings) {
  return settings->deadline_ms / 9;
}

/* How long steps wait for a node service that they have lost, before any starts a JVM. */
static inline int64_t service_return_ms(const struct settings *settings) {
  return settings->deadline_ms * 5 / 9;
}

/* How long reading the config and the jars may take. In slurmstepd it is part of the launch. */
static inline int64_t reading_ms(const struct settings *settings) {
  return settings->deadline_ms / 3;
}

/* How long a hook may take once the tasks run. */
static inline int64_t exit_hook_ms(const struct settings *settings) {
  return settings->deadline_ms / 3;
}

/* All waits after the launch together, which must fit in UnkillableStepTimeout. */
static inline int64_t step_end_ms(const struct settings *settings) {
  return service_return_ms(settings) + 2 * exit_hook_ms(settings);
}
