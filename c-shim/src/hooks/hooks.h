/* Turns a SPANK hook into a message, and carries out the reply. */
#pragma once

#include <slurm/spank.h>

#include "link/link.h"

/* What a failed hook returns. Up to 24.11 Slurm ignores a positive value. */
#define HOOK_FAILED (-1)

struct hook {
  /* SPANK's name, as "task_post_fork". */
  const char *name;
  bool before_options;
  /* The numbers that only this hook knows. */
  const int64_t *details;
  size_t detail_count;
};

bool hooks_connect(spank_t spank, enum context context, const struct settings *settings,
                   struct fault *fault);
void put_hook(struct buffer *message, spank_t spank, const struct hook *hook);
/* Carries out the hook's own actions. The tasks' are left in `reply`, whose storage must be freed.
 */
bool hooks_send(spank_t spank, const struct hook *hook, int64_t deadline, struct reply *reply,
                struct fault *fault);
/* The same, for a hook that has no actions for tasks. */
bool hooks_call(spank_t spank, const struct hook *hook, int64_t deadline, struct fault *fault);
