/* What a forked task finds in its slot, and what it does with it. */
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actions/actions.h"
#include "common/system.h"
#include "hooks/slots.h"
#include "support.h"

#define LONG_ENOUGH (now_ms() + 60000)

static void put_action(struct buffer *out, enum action action, const char *a, const char *b) {
  put_number(out, action);
  put_string(out, a);
  if (b) put_string(out, b);
}

static void actions_run_in_order_until_one_fails(void) {
  struct buffer actions = {0};
  struct fault fault;
  put_action(&actions, ACTION_SET, "A", "%s");
  put_action(&actions, ACTION_UNSET, "B", NULL);
  put_action(&actions, ACTION_SET_CONTROL, "C", "");
  put_action(&actions, ACTION_PRINT, "one %n\ntwo", NULL);
  put_number(&actions, ACTION_PREPEND_ARGV);
  put_strings(&actions, (const char *[]){"nice", "-5"}, 2);
  put_action(&actions, ACTION_RLIMIT, "CORE", NULL);
  put_number(&actions, 0);
  put_number(&actions, 0);
  put_action(&actions, ACTION_SET, "FULL", "x");
  put_action(&actions, ACTION_SET, "NEVER", "x");

  CHECK(!actions_run(NULL, reader_of(&actions), &fault));

  CHECK(fault.verdict == VERDICT_JOB_FAULT && strstr(fault.text, "Slurm says no"));
  CHECK(strcmp(slurm_calls(),
               "call setenv A=%s\ncall unsetenv B\ncall control setenv C=\n"
               "tell stepfence: one %n\ntell stepfence: two\n"
               "call prepend nice\ncall prepend -5\ncall setenv FULL=x\n") == 0);
  struct rlimit core;
  CHECK(getrlimit(RLIMIT_CORE, &core) == 0 && core.rlim_max == 0);
  buffer_free(&actions);
}

static void an_action_that_cannot_be_read_fails_the_job(void) {
  for (int64_t action = ACTION_SET; action <= ACTION_OOM_SCORE_ADJ + 1; action++) {
    if (action == ACTION_OUT_OF_MEMORY) continue;
    BUFFER(actions);
    struct fault fault;
    put_number(&actions, action);
    CHECK(!actions_run(NULL, reader_of(&actions), &fault) && strstr(fault.text, "unknown action"));
  }
  CHECK(!*slurm_calls());
}

static int exit_code(pid_t pid) {
  int status;
  CHECK(waitpid(pid, &status, 0) == pid && WIFEXITED(status));
  return WEXITSTATUS(status);
}

static void a_waiting_task_gets_its_own_actions(void) {
  struct fault fault;
  CHECK(slots_create(&fault) && slots_await(0) == LAUNCH_UNKNOWN);
  pid_t task = fork();
  if (task == 0) {
    CHECK(slots_await(LONG_ENOUGH) == LAUNCH_RUN && slots_actions(1, STAGE_PRIVILEGED).left == 0);
    struct reader mine = slots_actions(1, STAGE_USER);
    _exit((int)get_number(&mine));
  }
  struct buffer all = {0};
  for (int id = 0; id < 3; id++) {
    struct buffer actions = {0};
    put_number(&actions, 40 + id);
    put_number(&all, id);
    put_number(&all, STAGE_USER);
    put_blob(&all, &actions);
  }
  slots_fill(reader_of(&all));
  CHECK(exit_code(task) == 41);
  buffer_free(&all);
}

static void a_refusal_stands_and_one_task_tells_it(void) {
  struct fault fault;
  CHECK(slots_create(&fault));
  pid_t tasks[4];
  for (size_t i = 0; i < COUNT(tasks); i++) {
    if ((tasks[i] = fork()) != 0) continue;
    CHECK(slots_await(LONG_ENOUGH) == LAUNCH_REFUSED);
    const char *refusal = slots_claim_refusal();
    _exit(refusal && strcmp(refusal, "not today") == 0 ? 10 : 0);
  }
  job_fault(&fault, "not today");
  slots_fail(&fault);
  slots_fill((struct reader){0});
  int sum = 0;
  for (size_t i = 0; i < COUNT(tasks); i++) sum += exit_code(tasks[i]);
  CHECK(sum == 10 && slots_await(0) == LAUNCH_REFUSED);
}

static void only_a_task_that_has_exited_is_marked_as_out_of_memory(void) {
  struct fake_task task = {.pid = 77};
  struct spank_handle spank = {.task = &task};
  struct fault fault;
  CHECK(!exit_status_out_of_memory(&spank, &fault) && task.estatus == 0);

  task.exited = true;
  const int statuses[] = {0, SIGKILL, 1 << 8};
  for (size_t i = 0; i < COUNT(statuses); i++) {
    task.estatus = statuses[i];
    CHECK(exit_status_out_of_memory(&spank, &fault) && task.estatus == 253 && task.pid == 77);
  }
}

int main(void) {
  only_a_task_that_has_exited_is_marked_as_out_of_memory();
  actions_run_in_order_until_one_fails();
  an_action_that_cannot_be_read_fails_the_job();
  a_waiting_task_gets_its_own_actions();
  a_refusal_stands_and_one_task_tells_it();
}
