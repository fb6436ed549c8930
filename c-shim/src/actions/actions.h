/* Carries out what a reply asks for, in the process that runs the hook. */
#pragma once

#include <slurm/spank.h>

#include "common/fault.h"
#include "link/wire.h"

/* Stops at the first action that fails, which is the job's fault. */
bool actions_run(spank_t spank, struct reader actions, struct fault *fault);
/* Sets the fault for an action that cannot be read, and gives false. */
bool action_is_malformed(struct fault *fault);
