/* The two hooks that run in the forked task, which never talks to Java. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "actions/actions.h"
#include "declarations/declarations.h"
#include "hooks/hooks.h"
#include "hooks/slots.h"
#include "site/site.h"

/* Slurm attaches the task's stderr only after task_init_privileged. */
static struct fault privileged_fault;
static bool ran_privileged;

/* Not a failed hook, which `optional` would ignore. */
static _Noreturn void end_task(const char *reason) {
  if (reason) tell_lines(reason);
  _exit(1);
}

static bool run_actions(spank_t spank, enum stage stage, struct fault *fault) {
  return actions_run(spank, slots_actions((int)item_u32(spank, S_TASK_ID), stage), fault);
}

SPANK_HOOK(task_init_privileged) {
  bool has_hook = declarations_has_hook("taskInitPrivileged");
  if (has_hook || declarations_site_has_hook("taskInit")) site_actions_prepare_task();
  if (!has_hook) return 0;
  /* The wait includes Slurm's own work on the other tasks. */
  ran_privileged = slots_await(now_ms() + 2 * step_settings.deadline_ms) == LAUNCH_RUN;
  if (ran_privileged) run_actions(spank, STAGE_PRIVILEGED, &privileged_fault);
  return 0;
}

static void note_first_rank(spank_t spank) {
  char rank[16];
  if (spank_getenv(spank, "SLURM_PROCID", rank, sizeof rank) == ESPANK_SUCCESS)
    slots_set_first_rank(atoll(rank) - item_u32(spank, S_TASK_GLOBAL_ID));
}

static void show_request_of_sized_job(spank_t spank) {
  char note[64];
  unsigned long job, asked, reserved;
  if (spank_getenv(spank, NOTE_SIZED, note, sizeof note) == ESPANK_SUCCESS &&
      sscanf(note, NOTE_SIZED_FORMAT, &job, &asked, &reserved) == 3 && reserved > 0)
    step_memory_scale(spank, asked, reserved);
}

SPANK_HOOK(task_init) {
  note_first_rank(spank);
  enum launch_state state = slots_await(0);
  if (state == LAUNCH_REFUSED) end_task(slots_claim_refusal());
  if (state != LAUNCH_RUN) return HOOK_FAILED;
  if (privileged_fault.verdict != VERDICT_OK) end_task(privileged_fault.text);
  if (!ran_privileged && slots_actions((int)item_u32(spank, S_TASK_ID), STAGE_PRIVILEGED).left)
    end_task("a plugin's taskInitPrivileged came too late for this task; try again");
  struct fault fault;
  if (!run_actions(spank, STAGE_USER, &fault)) end_task(fault.text);
  show_request_of_sized_job(spank);
  return 0;
}
