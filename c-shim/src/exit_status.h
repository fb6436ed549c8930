/* Makes a step fail whose tasks all exited 0, although the kernel killed one of its processes. */
#pragma once

#include <slurm/spank.h>

#include "fault.h"

/* For every task that ends. */
void exit_status_note(int status);

/* In task_exit: unless some task has failed anyway, Slurm is to see this one as killed. */
bool exit_status_fail(spank_t spank, struct fault *fault);
