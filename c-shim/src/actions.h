/* Carries out what a reply asks for, in the process that runs the hook. */
#pragma once

#include <slurm/spank.h>

#include "fault.h"
#include "wire.h"

/* Stops at the first action that fails, which is the job's fault. */
bool actions_run(spank_t spank, struct reader actions, struct fault *fault);
bool can_prepend_argv(void);
