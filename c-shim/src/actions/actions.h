/* Carries out what a reply asks for, in the process that runs the hook. */
#pragma once

#include <slurm/spank.h>

#include "common/fault.h"
#include "link/wire.h"

/* Stops at the first action that fails, which is the job's fault. */
bool actions_run(spank_t spank, struct reader actions, struct fault *fault);
/* In a task that is still root. Once it is the user, its files in /proc are closed to it. */
void actions_prepare_task(void);

bool can_prepend_argv(void);
