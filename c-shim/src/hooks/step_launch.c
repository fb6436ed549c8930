/* slurmstepd's hooks up to the release of the tasks. */
#include <slurm/slurm.h>
#include <stdlib.h>

#include "actions/affinity.h"
#include "actions/task_epilog.h"
#include "common/job_files.h"
#include "common/system.h"
#include "declarations/declarations.h"
#include "hooks/contexts.h"
#include "hooks/facts.h"
#include "hooks/hooks.h"
#include "hooks/slots.h"
#include "hooks/step.h"
#include "requests/requests.h"
#include "site/helper.h"
#include "site/job_hooks.h"
#include "site/node.h"

struct step the_step;
static struct step *const step = &the_step;

static bool has_failed(void) { return step->fault.verdict != VERDICT_OK; }

/* A job's fault is left for the tasks to tell, since failing a hook here could drain the node. */
static int fail_launch(const struct fault *fault) {
  step->fault = *fault;
  slots_fail(fault);
  if (fault->verdict == VERDICT_NODE_FAULT) {
    log_lines(LEVEL_ERROR, fault->text);
    return HOOK_FAILED;
  }
  slurm_info("stepfence: %s:", step->is_extern ? "the extern step failed" : "refused the step");
  log_lines(LEVEL_INFO, fault->text);
  return 0;
}

static int call(spank_t spank, const struct hook *hook, bool releases_tasks) {
  struct fault fault;
  struct reply reply;
  int64_t deadline = now_ms() + step->launch_left_ms;
  requests_remember(spank);
  bool succeeded = hooks_send(spank, hook, deadline, &reply, &fault);
  step->launch_left_ms = deadline - now_ms();
  if (succeeded && releases_tasks) slots_fill(reply.task_actions);
  buffer_free(&reply.storage);
  return succeeded ? 0 : fail_launch(&fault);
}

static bool make_room_for_tasks(spank_t spank, struct fault *fault) {
  step->task_count = step->is_extern ? 0 : item_u32(spank, S_JOB_LOCAL_TASK_COUNT);
  step->pids = calloc(step->task_count + 1, sizeof *step->pids);
  step->tasks = calloc(step->task_count + 1, NUMBERS_PER_TASK * sizeof *step->tasks);
  return (step->pids && step->tasks) || job_fault(fault, "out of memory; start fewer tasks");
}

int step_init(spank_t spank, int argc, char **argv) {
  struct fault fault;
  int64_t start = now_ms();
  bool declared = declarations_load(argc, argv, &fault);
  declarations_register_options(spank);
  step->is_extern = item_u32(spank, S_JOB_STEPID) == SLURM_EXTERN_CONT;
  /* A requeued job keeps its id, and each of its runs starts with its prolog or its extern step. */
  if (declared && step->is_extern && !declarations_site_has_hook("jobProlog"))
    job_files_remove(item_u32(spank, S_JOB_ID));
  job_hooks_step_started();
  step->connected = slots_create(&fault) && declared &&
                    settings_read(argc, argv, &step->settings, &fault) &&
                    make_room_for_tasks(spank, &fault) &&
                    (step->is_extern || node_prolog_passed(item_u32(spank, S_JOB_ID), &fault)) &&
                    hooks_connect(spank, CONTEXT_REMOTE, &step->settings, &fault);
  if (!step->connected) return fail_launch(&fault);
  task_epilog_watch(step->pids, &step->forked_count);
  step->launch_left_ms = step->settings.deadline_ms - (now_ms() - start);
  step->task_exits_left_ms = exit_hook_ms(&step->settings);
  step->end_left_ms = step_end_ms(&step->settings);
  if (!declarations_has_hook("init")) return 0;
  return call(spank, &(struct hook){.name = "init", .before_options = true}, false);
}

/*
 * For the last hook before Slurm forks. A JVM that starts in this process takes locks in libc, such
 * as the locale's, and a child that is forked meanwhile would find them held for ever.
 */
static void await_jvm(void) {
  if (!has_failed()) step->launch_left_ms -= link_await_embedded_jvm(step->launch_left_ms);
}

int step_init_post_opt(spank_t spank) {
  if (step->is_extern) await_jvm();
  /* Java reads the config at its first hook, which must not be one with the user's euid. */
  if (has_failed() || !(declarations_has_hook("initPostOpt") || declarations_has_hook("userInit")))
    return 0;
  return call(spank, &(struct hook){.name = "init_post_opt"}, false);
}

int step_user_init(spank_t spank) {
  helper_note_folder();
  await_jvm();
  if (has_failed() || !declarations_has_hook("userInit")) return 0;
  return call(spank, &(struct hook){.name = "user_init"}, false);
}

static void note_task(spank_t spank) {
  if (!step->connected || step->forked_count == step->task_count) return;
  int64_t *task = &step->tasks[NUMBERS_PER_TASK * step->forked_count];
  task[0] = item_u32(spank, S_TASK_ID);
  task[1] = item_u32(spank, S_TASK_GLOBAL_ID);
  task[2] = step->pids[step->forked_count++] = (pid_t)item_u32(spank, S_TASK_PID);
}

/* Slurm releases no task before the last one's hook returns, so one message serves them all. */
int step_task_post_fork(spank_t spank) {
  note_task(spank);
  if (!step->connected || step->forked_count < step->task_count) return 0;
  struct hook hook = {.name = "task_post_fork",
                      .details = step->tasks,
                      .detail_count = NUMBERS_PER_TASK * step->task_count};
  int result = 0;
  if (!has_failed()) {
    if (!step->is_extern || !declarations_site_has_hook("externPostFork")) link_allow_repeat();
    bindings_save(step->pids, step->task_count);
    result = call(spank, &hook, true);
    bindings_restore();
  }
  struct buffer resume = {0};
  hook.name = "resume";
  put_hook(&resume, spank, &hook);
  link_keep(&resume);
  return result;
}
