/* slurmd, the prolog and the epilog: one hook each, on a link of its own. */
#pragma once

#include <slurm/spank.h>
#include <stdint.h>

#include "common/fault.h"

int node_slurmd_init(spank_t spank, int argc, char **argv);
int node_slurmd_exit(spank_t spank, int argc, char **argv);
int node_job_prolog(spank_t spank, int argc, char **argv);
int node_job_epilog(spank_t spank, int argc, char **argv);

/* In a step: false if a plugin has refused its job in the prolog. */
bool node_prolog_passed(uint32_t job_id, struct fault *fault);
