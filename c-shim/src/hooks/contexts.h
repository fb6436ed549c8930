/* The hooks of a step and of a client. Each gives what the SPANK hook returns. */
#pragma once

#include <slurm/spank.h>

/* slurmstepd */
int step_init(spank_t spank, int argc, char **argv);
int step_init_post_opt(spank_t spank);
int step_user_init(spank_t spank);
int step_task_post_fork(spank_t spank);
int step_task_exit(spank_t spank);
int step_exit(spank_t spank);

/* The forked task */
int task_init_privileged(spank_t spank);
int task_init(spank_t spank);

/* srun, sbatch and salloc */
int client_init(spank_t spank, int argc, char **argv);
int client_init_post_opt(spank_t spank, int argc, char **argv);
int client_local_user_init(spank_t spank, int argc, char **argv);
int client_exit(spank_t spank, int argc, char **argv);
