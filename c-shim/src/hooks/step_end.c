/* slurmstepd's hooks after the launch. They can only be logged as failed. */
#include <stdlib.h>
#include <sys/param.h>

#include "actions/exit_status.h"
#include "actions/task_epilog.h"
#include "common/job_files.h"
#include "common/system.h"
#include "declarations/declarations.h"
#include "hooks/contexts.h"
#include "hooks/facts.h"
#include "hooks/hooks.h"
#include "hooks/slots.h"
#include "hooks/step.h"
#include "jvm/sweep_after.h"
#include "requests/requests.h"

static struct step *const step = &the_step;

/* Waiting for a lost service takes nothing from a hook's own time, and leaves enough for two. */
static bool call(spank_t spank, const struct hook *hook, int64_t wait_ms, struct fault *fault) {
  int64_t end = now_ms() + step->end_left_ms;
  step->task_exits_left_ms +=
      link_await_service(step->end_left_ms - 2 * exit_hook_ms(&step->settings));
  bool delivered = hooks_call(spank, hook, MIN(now_ms() + wait_ms, end), fault);
  step->end_left_ms = end - now_ms();
  return delivered;
}

static bool deliver(spank_t spank, const struct hook *hook, int64_t wait_ms) {
  struct fault fault;
  bool delivered = call(spank, hook, wait_ms, &fault);
  /* The link has dropped that host, and the next one resumes the step. */
  if (!delivered && link_was_cut()) delivered = call(spank, hook, wait_ms, &fault);
  /* A node's fault has had its one line. */
  if (!delivered && step->fault.verdict != VERDICT_NODE_FAULT)
    slurm_info("stepfence: %s failed: %s", hook->name, fault.text);
  return delivered;
}

int step_task_exit(spank_t spank) {
  uint32_t status = item_u32(spank, S_TASK_EXIT_STATUS);
  bool first = step->exited_count == 0, last = ++step->exited_count == step->task_count;
  /* The step's status in Slurm follows from the first task that fails. */
  bool first_to_fail = status != 0 && step->first_failure == 0;
  if (first_to_fail) step->first_failure = status;
  step->stopped |= step->connected && exit_status_was_stopped(spank);
  bool wanted =
      step->task_exits_left_ms > 0 && (first || first_to_fail || declarations_has_hook("taskExit"));
  if (last) task_epilog_stop();
  if (!step->connected || !(last || wanted)) return 0;
  /* A batch step's environment has the count only now. */
  char restarts[16] = "";
  spank_getenv(spank, "SLURM_RESTART_COUNT", restarts, sizeof restarts);
  int64_t details[] = {
      item_u32(spank, S_TASK_ID), status,       last, first, (uint32_t)strtoul(restarts, NULL, 10),
      step->first_failure,        step->stopped};
  /* All tasks share one deadline, so that many slow hooks cannot add up to a drained node. */
  int64_t start = now_ms(), least = service_wait_ms(&step->settings);
  deliver(spank, &(struct hook){"task_exit", false, details, COUNT(details)},
          step->task_exits_left_ms > least ? step->task_exits_left_ms : least);
  step->task_exits_left_ms -= now_ms() - start;
  if (!last && step->task_exits_left_ms <= 0)
    slurm_info("stepfence: taskExit hooks have used up their time; only the last is still called");
  return 0;
}

int step_exit(spank_t spank) {
  /* If Slurm gave up the launch halfway, tasks may still wait for their slots. */
  slots_fail(&(struct fault){.verdict = VERDICT_NODE_FAULT});
  if (step->is_extern && !declarations_site_has_hook("jobEpilog"))
    job_files_remove(item_u32(spank, S_JOB_ID));
  if (!step->connected) return 0;
  if (deliver(spank, &(struct hook){.name = "exit"}, exit_hook_ms(&step->settings)))
    sweep_after_dismiss();
  link_stop();
  requests_finish(now_ms() + service_wait_ms(&step->settings));
  return 0;
}
