/* slurmstepd's hooks. Those after the launch can only be logged as failed. */
#include <slurm/slurm.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "actions/actions.h"
#include "common/job_files.h"
#include "declarations/declarations.h"
#include "hooks/hooks.h"
#include "hooks/slots.h"
#include "jvm/jvm.h"
#include "requests/requests.h"
#include "site/site.h"

#define NUMBERS_PER_TASK 3

struct settings step_settings;

static struct {
  bool is_extern;
  bool connected;
  /* The launch's first failure, unless the verdict is OK. */
  struct fault fault;
  /* What is left of the deadline. Slurm's own work between hooks does not count. */
  int64_t launch_left_ms;
  int64_t task_exits_left_ms;
  int64_t end_left_ms;
  size_t task_count, forked_count, exited_count;
  /* The status of the first task that failed, and whether Slurm had told any task to end. */
  uint32_t first_failure;
  bool stopped;
  pid_t *pids;
  /* Local id, global id and pid of each forked task. */
  int64_t *tasks;
} step;

static bool has_failed(void) { return step.fault.verdict != VERDICT_OK; }

/* A job's fault is left for the tasks to tell, since failing a hook here could drain the node. */
static int fail_launch(const struct fault *fault) {
  step.fault = *fault;
  slots_fail(fault);
  if (fault->verdict == VERDICT_NODE_FAULT) {
    log_lines(LEVEL_ERROR, fault->text);
    return HOOK_FAILED;
  }
  slurm_info("stepfence: %s:", step.is_extern ? "the extern step failed" : "refused the step");
  log_lines(LEVEL_INFO, fault->text);
  return 0;
}

static int call(spank_t spank, const struct hook *hook) {
  struct fault fault;
  int64_t deadline = now_ms() + step.launch_left_ms;
  requests_remember(spank);
  bool succeeded = hooks_call(spank, hook, deadline, &fault);
  step.launch_left_ms = deadline - now_ms();
  return succeeded ? 0 : fail_launch(&fault);
}

static bool make_room_for_tasks(spank_t spank, struct fault *fault) {
  step.task_count = step.is_extern ? 0 : item_u32(spank, S_JOB_LOCAL_TASK_COUNT);
  step.pids = calloc(step.task_count + 1, sizeof *step.pids);
  step.tasks = calloc(step.task_count + 1, NUMBERS_PER_TASK * sizeof *step.tasks);
  return (step.pids && step.tasks) || job_fault(fault, "out of memory; start fewer tasks");
}

int step_init(spank_t spank, int argc, char **argv) {
  struct fault fault;
  int64_t start = now_ms();
  bool declared = declarations_load(argc, argv, &fault);
  declarations_register_options(spank);
  step.is_extern = item_u32(spank, S_JOB_STEPID) == SLURM_EXTERN_CONT;
  /* A requeued job keeps its id, and each of its runs starts with its prolog or its extern step. */
  if (declared && step.is_extern && !declarations_site_has_hook("jobProlog"))
    job_files_remove(item_u32(spank, S_JOB_ID));
  job_hooks_step_started();
  step.connected = slots_create(&fault) && declared &&
                   settings_read(argc, argv, &step_settings, &fault) &&
                   make_room_for_tasks(spank, &fault) &&
                   (step.is_extern || node_prolog_passed(item_u32(spank, S_JOB_ID), &fault)) &&
                   hooks_connect(spank, CONTEXT_REMOTE, &step_settings, &fault);
  if (!step.connected) return fail_launch(&fault);
  task_epilog_watch(step.pids, &step.forked_count);
  step.launch_left_ms = step_settings.deadline_ms - (now_ms() - start);
  step.task_exits_left_ms = step_settings.exit_hook_ms;
  /* All waits after the launch together, which must fit in UnkillableStepTimeout. */
  step.end_left_ms = step_settings.service_return_ms + 2 * step_settings.exit_hook_ms;
  if (!declarations_has_hook("init")) return 0;
  return call(spank, &(struct hook){.name = "init", .before_options = true});
}

/*
 * For the last hook before Slurm forks. A JVM that starts in this process takes locks in libc, such
 * as the locale's, and a child that is forked meanwhile would find them held for ever.
 */
static void await_jvm(void) {
  if (!has_failed()) step.launch_left_ms -= link_await_embedded_jvm(step.launch_left_ms);
}

int step_init_post_opt(spank_t spank) {
  if (step.is_extern) await_jvm();
  /* Java reads the config at its first hook, which must not be one with the user's euid. */
  if (has_failed() || !(declarations_has_hook("initPostOpt") || declarations_has_hook("userInit")))
    return 0;
  return call(spank, &(struct hook){.name = "init_post_opt"});
}

SPANK_HOOK(user_init) {
  helper_note_folder();
  await_jvm();
  if (has_failed() || !declarations_has_hook("userInit")) return 0;
  return call(spank, &(struct hook){.name = "user_init"});
}

static void note_task(spank_t spank) {
  if (!step.connected || step.forked_count == step.task_count) return;
  int64_t *task = &step.tasks[NUMBERS_PER_TASK * step.forked_count];
  task[0] = item_u32(spank, S_TASK_ID);
  task[1] = item_u32(spank, S_TASK_GLOBAL_ID);
  task[2] = step.pids[step.forked_count++] = (pid_t)item_u32(spank, S_TASK_PID);
}

/* Slurm releases no task before the last one's hook returns, so one message serves them all. */
SPANK_HOOK(task_post_fork) {
  note_task(spank);
  if (!step.connected || step.forked_count < step.task_count) return 0;
  struct hook hook = {.name = "task_post_fork",
                      .details = step.tasks,
                      .detail_count = NUMBERS_PER_TASK * step.task_count,
                      .releases_tasks = true};
  int result = 0;
  if (!has_failed()) {
    if (!step.is_extern || !declarations_site_has_hook("externPostFork")) link_allow_repeat();
    bindings_save(step.pids, step.task_count);
    result = call(spank, &hook);
    bindings_restore();
  }
  struct buffer resume = {0};
  hook.name = "resume";
  put_hook(&resume, spank, &hook);
  link_keep(resume);
  return result;
}

/* Waiting for a lost service takes nothing from a hook's own time, and leaves enough for two. */
static bool call_after_launch(spank_t spank, const struct hook *hook, int64_t wait_ms,
                              struct fault *fault) {
  int64_t end = now_ms() + step.end_left_ms;
  step.task_exits_left_ms += link_await_service(step.end_left_ms - 2 * step_settings.exit_hook_ms);
  bool delivered = hooks_call(spank, hook, MIN(now_ms() + wait_ms, end), fault);
  step.end_left_ms = end - now_ms();
  return delivered;
}

static bool deliver(spank_t spank, const struct hook *hook, int64_t wait_ms) {
  struct fault fault;
  bool delivered = call_after_launch(spank, hook, wait_ms, &fault);
  /* The link has dropped that host, and the next one resumes the step. */
  if (!delivered && link_was_cut()) delivered = call_after_launch(spank, hook, wait_ms, &fault);
  /* A node's fault has had its one line. */
  if (!delivered && step.fault.verdict != VERDICT_NODE_FAULT)
    slurm_info("stepfence: %s failed: %s", hook->name, fault.text);
  return delivered;
}

/* Of processes that have ended, only their parent can learn this. */
static int64_t most_resident_kib(int who) {
  struct rusage usage;
  return getrusage(who, &usage) == 0 ? usage.ru_maxrss : 0;
}

SPANK_HOOK(task_exit) {
  uint32_t status = item_u32(spank, S_TASK_EXIT_STATUS);
  bool first = step.exited_count == 0, last = ++step.exited_count == step.task_count;
  /* The step's status in Slurm follows from the first task that fails. */
  bool first_to_fail = status != 0 && step.first_failure == 0;
  if (first_to_fail) step.first_failure = status;
  step.stopped |= step.connected && exit_status_was_stopped(spank);
  bool wanted =
      step.task_exits_left_ms > 0 && (first || first_to_fail || declarations_has_hook("taskExit"));
  if (last) task_epilog_writes.length = 0;
  if (!step.connected || !(last || wanted)) return 0;
  /* A batch step's environment has the count only now. */
  uint32_t restarts = slurm_restart_count(spank);
  int64_t details[] = {item_u32(spank, S_TASK_ID),
                       status,
                       last,
                       first,
                       restarts,
                       step.first_failure,
                       step.stopped,
                       most_resident_kib(RUSAGE_CHILDREN),
                       most_resident_kib(RUSAGE_SELF)};
  /* All tasks share one deadline, so that many slow hooks cannot add up to a drained node. */
  int64_t start = now_ms();
  deliver(spank, &(struct hook){"task_exit", false, details, COUNT(details), false},
          MAX(step.task_exits_left_ms, step_settings.service_wait_ms));
  step.task_exits_left_ms -= now_ms() - start;
  if (!last && step.task_exits_left_ms <= 0)
    slurm_info("stepfence: taskExit hooks have used up their time; only the last is still called");
  return 0;
}

int step_exit(spank_t spank) {
  /* If Slurm gave up the launch halfway, Java may have had no hook, and tasks may still wait. */
  if (slots_await(0) == LAUNCH_UNKNOWN) requests_remember(spank);
  slots_fail(&(struct fault){.verdict = VERDICT_NODE_FAULT});
  if (step.is_extern && !declarations_site_has_hook("jobEpilog"))
    job_files_remove(item_u32(spank, S_JOB_ID));
  if (!step.connected) return 0;
  if (deliver(spank, &(struct hook){.name = "exit"}, step_settings.exit_hook_ms))
    sweep_after_dismiss();
  link_stop();
  requests_finish(now_ms() + step_settings.service_wait_ms);
  return 0;
}
