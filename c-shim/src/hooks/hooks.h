/* Turns a SPANK hook into a message, and carries out the reply. */
#pragma once

#include <slurm/spank.h>

#include "common/system.h"
#include "link/link.h"

/* What a failed hook returns. Up to 24.11 Slurm ignores a positive value. */
#define HOOK_FAILED (-1)

/* Defines a symbol that Slurm looks for. */
#define SPANK_HOOK(name) int slurm_spank_##name(spank_t spank, UNUSED int argc, UNUSED char **argv)

/* The hooks that Slurm calls in more than one context. */
spank_f step_init, client_init, client_init_post_opt, client_exit;
int step_init_post_opt(spank_t spank);
int step_exit(spank_t spank);

/* Those of this slurmstepd. Forked tasks read their copy. */
extern struct settings step_settings;

struct hook {
  /* SPANK's name, as "task_post_fork". */
  const char *name;
  bool before_options;
  /* The numbers that only this hook knows. */
  const int64_t *details;
  size_t detail_count;
  bool releases_tasks;
};

bool hooks_connect(spank_t spank, enum context context, const struct settings *settings,
                   struct fault *fault);
void put_hook(struct buffer *message, spank_t spank, const struct hook *hook);
/* Carries out the hook's own actions. The hook that releases the tasks also gives them theirs. */
bool hooks_call(spank_t spank, const struct hook *hook, int64_t deadline, struct fault *fault);

/* An item of 32 bits, or 0 where the context has none. */
uint32_t item_u32(spank_t spank, spank_item_t item);

/* A client's notes. srun passes on names that start with SLURM even under --export=NONE. */
#define NOTE_NO_STDERR "SLURM_STEPFENCE_NO_STDERR"
#define NOTE_SRUN "SLURM_STEPFENCE_SRUN"
#define NOTE_PER_CPU "SLURM_STEPFENCE_PER_CPU"
/* Java sets it in the tasks of a sized job: its id, the MiB it asked for, and those reserved. */
#define NOTE_SIZED "SLURM_STEPFENCE_SIZED"
#define NOTE_SIZED_FORMAT "%lu %lu %lu"

/*
 * In init: keeps a job's --fence-* options from the jobs that it submits. Slurm hands options to a
 * job's sruns in variables, which sbatch and salloc read too.
 */
void notes_drop_inherited(void);
/* After the command's options. */
void notes_leave(spank_t spank);
