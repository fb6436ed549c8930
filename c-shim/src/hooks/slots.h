/* The memory through which slurmstepd tells each forked task whether to run, and its actions. */
#pragma once

#include "common/fault.h"
#include "link/wire.h"

enum launch_state {
  /* Nothing was decided: the slot is empty. */
  LAUNCH_UNKNOWN,
  LAUNCH_RUN,
  LAUNCH_REFUSED,
  /* The hook failed, so that `required` or `optional` decides. */
  LAUNCH_NODE_FAULT,
};

/* In slurmstepd, before it forks. */
bool slots_create(struct fault *fault);
/* In slurmstepd. Only the first call of either counts. */
void slots_fill(struct reader task_actions);
void slots_fail(const struct fault *fault);

/* Picks one task's actions from those of all, as a reply has them. */
struct reader actions_of_task(struct reader all, int local_id, enum stage stage);

/* In a task. A deadline in the past does not wait. */
enum launch_state slots_await(int64_t deadline);
struct reader slots_actions(int local_id, enum stage stage);
/* The refusal for the first task that asks, and NULL for the others. */
const char *slots_claim_refusal(void);

/* SLURM_PROCID less S_TASK_GLOBAL_ID, which only a task can learn. Negative until one has. */
void slots_set_first_rank(int64_t rank);
int64_t slots_first_rank(void);
