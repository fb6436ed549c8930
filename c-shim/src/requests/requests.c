#include "requests/requests.h"

#include <dlfcn.h>
#include <errno.h>
#include <slurm/slurm.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "actions/affinity.h"
#include "common/system.h"
#include "hooks/slots.h"
#include "requests/controller.h"
#include "requests/job_record.h"
#include "requests/names.h"
#include "requests/output.h"
#include "requests/slurm_options.h"
#include "site/helper.h"

#define STACK_SIZE (1u << 20)
#define POLL_US 2000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct subject {
  uint32_t job_id, step_id;
  uid_t uid;
  int64_t run;
  struct buffer gids, environment, argv;
} subject;
static atomic_int cancellations;

/* The extern step, the prolog and the epilog have no job environment. */
static int64_t run_of(spank_t spank, uint32_t step_id) {
  char count[16] = "";
  if (spank_remote(spank) != 1 || step_id == SLURM_EXTERN_CONT) return ANY_RUN;
  spank_getenv(spank, "SLURM_RESTART_COUNT", count, sizeof count);
  return (uint32_t)strtoul(count, NULL, 10);
}

void requests_remember(spank_t spank) {
  struct subject now = {0};
  char **environment = environ, **argv = NULL;
  gid_t gid = 0, *gids = NULL;
  int argc = 0, gid_count = 0;
  spank_get_item(spank, S_JOB_ID, &now.job_id);
  spank_get_item(spank, S_JOB_STEPID, &now.step_id);
  spank_get_item(spank, S_JOB_UID, &now.uid);
  spank_get_item(spank, S_JOB_GID, &gid);
  spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
  if (spank_remote(spank) == 1) {
    spank_get_item(spank, S_JOB_ENV, &environment);
    spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &gids, &gid_count);
  }
  now.run = run_of(spank, now.step_id);
  put_number(&now.gids, gid);
  for (int i = 0; gids && i < gid_count; i++) put_number(&now.gids, gids[i]);
  put_strings(&now.environment, (const char *const *)environment, count_strings(environment));
  put_strings(&now.argv, (const char *const *)argv, argv ? (size_t)argc : 0);

  pthread_mutex_lock(&lock);
  buffer_free(&subject.gids);
  buffer_free(&subject.environment);
  buffer_free(&subject.argv);
  subject = now;
  pthread_mutex_unlock(&lock);
}

/* An answer is an error, or "" and then a list of strings. */
static void respond(const struct request *request, const char *error, struct buffer *strings) {
  struct buffer answer = {0};
  if (strings->failed || strings->length > LARGEST_MESSAGE - 64) error = "it is larger than 16 MiB";
  put_number(&answer, request->id);
  put_string(&answer, error);
  if (error)
    put_number(&answer, 0);
  else
    put_all(&answer, strings);
  request->respond(request->generation, &answer);
  buffer_free(&answer);
  buffer_free(strings);
}

static void copy_locked(struct buffer *copy, const struct buffer *original) {
  pthread_mutex_lock(&lock);
  put_all(copy, original);
  pthread_mutex_unlock(&lock);
}

static struct subject ids(void) {
  pthread_mutex_lock(&lock);
  struct subject copy = {
      .job_id = subject.job_id, .step_id = subject.step_id, .uid = subject.uid, .run = subject.run};
  pthread_mutex_unlock(&lock);
  return copy;
}

static const char *look_up_names(enum question question, struct buffer *names) {
  struct buffer numbers = {0};
  if (question == QUESTION_USER_NAME)
    put_number(&numbers, ids().uid);
  else
    copy_locked(&numbers, &subject.gids);
  put_number(names, (int64_t)(numbers.length / sizeof(int64_t)));
  int error = 0;
  for (struct reader each = reader_of(&numbers); each.left && !each.failed && !error;)
    error = put_name_of(names, question == QUESTION_USER_NAME ? USERS : GROUPS,
                        (uint32_t)get_number(&each));
  buffer_free(&numbers);
  return error ? strerror(error) : NULL;
}

static const char *look_up_id(enum database database, const char *name, struct buffer *strings) {
  put_number(strings, 1);
  int error = put_id_of(strings, database, name);
  return error ? strerror(error) : NULL;
}

static uint32_t get_id(struct reader *arguments) {
  return (uint32_t)strtoul(get_string(arguments), NULL, 10);
}

/* Once a task runs it knows, and the controller need not be asked. */
static const char *put_first_rank(struct subject step, bool may_ask, struct buffer *strings) {
  int64_t known = slots_first_rank();
  uint32_t rank = (uint32_t)known;
  const char *error = known >= 0 ? NULL
                      : may_ask  ? controller_first_rank(step.job_id, step.step_id, &rank)
                                 : "no task has started";
  put_number(strings, 1);
  put_decimal(strings, rank);
  return error;
}

static const char *act(enum question question, struct reader *arguments) {
  if (question == QUESTION_FORWARD) {
    const char *node = get_string(arguments), *socket = get_string(arguments);
    return slurmd_forward(node, socket, get_string(arguments));
  }
  uint32_t job_id = get_id(arguments);
  if (question == QUESTION_KILL_STEP) return controller_kill_step(job_id, get_id(arguments));
  return question == QUESTION_END_JOB ? controller_end_job_out_of_memory(job_id)
                                      : controller_notify_job(job_id, get_string(arguments));
}

static const char *run_helper(uid_t uid, struct reader *arguments, struct buffer *strings) {
  struct buffer gids = {0}, environment = {0};
  copy_locked(&gids, &subject.gids);
  copy_locked(&environment, &subject.environment);
  struct helper helper = {
      .uid = uid, .gids = reader_of(&gids), .environment = reader_of(&environment)};
  get_number(&helper.environment);
  helper.time_ms = get_id(arguments);
  helper.command = *arguments;
  const char *error = gids.length ? helper_run(&helper, strings) : strerror(ENOMEM);
  buffer_free(&gids);
  buffer_free(&environment);
  return error;
}

static const char *find_answer(enum question question, struct reader *arguments,
                               struct buffer *strings) {
  struct subject step = ids();
  switch (question) {
    case QUESTION_USER_NAME:
    case QUESTION_GROUP_NAMES:
      return look_up_names(question, strings);
    case QUESTION_USER_ID:
    case QUESTION_GROUP_ID:
      return look_up_id(question == QUESTION_USER_ID ? USERS : GROUPS, get_string(arguments),
                        strings);
    case QUESTION_JOB_RECORD:
    case QUESTION_BRIEF_JOB_RECORD:
      return job_record_get(step.job_id, step.run, question == QUESTION_JOB_RECORD, strings);
    case QUESTION_USABLE_CPUS:
      return job_record_usable_cpus(step.job_id, strings);
    case QUESTION_JOB_STATE:
      return job_record_state(step.job_id, strings);
    case QUESTION_KNOWN_FIRST_RANK:
    case QUESTION_FIRST_RANK:
      return put_first_rank(step, question == QUESTION_FIRST_RANK, strings);
    case QUESTION_HELPER:
      return run_helper(step.uid, arguments, strings);
    default:
      put_number(strings, 0);
      return act(question, arguments);
  }
}

struct slow_request {
  struct request request;
  size_t length;
  unsigned char arguments[];
};

static void *answer_slowly(void *argument) {
  struct slow_request *slow = argument;
  struct reader arguments = {slow->arguments, slow->length, false};
  struct buffer strings = {0};
  respond(&slow->request, find_answer(slow->request.question, &arguments, &strings), &strings);
  free(slow);
  return NULL;
}

/* What spank_job_control_getenv calls. It needs no handle, and cuts no value short. */
static void put_control_variable(struct buffer *strings, const char *name) {
  char *(*get)(const char *) = dlsym(RTLD_DEFAULT, "spank_get_job_env");
  const char *value = get ? get(name) : NULL;
  put_strings(strings, &value, value ? 1 : 0);
}

void requests_answer(const struct request *request, struct reader arguments) {
  struct buffer strings = {0};
  const char *error = NULL;
  if (request->question == QUESTION_ENVIRONMENT) {
    copy_locked(&strings, &subject.environment);
  } else if (request->question == QUESTION_ARGV) {
    copy_locked(&strings, &subject.argv);
  } else if (request->question == QUESTION_CONTROL_VARIABLE) {
    put_control_variable(&strings, get_string(&arguments));
  } else if (request->question == QUESTION_PRINT) {
    output_print(get_string(&arguments));
    put_number(&strings, 0);
  } else if (request->question == QUESTION_SLURM_OPTION) {
    char *value = slurm_option(get_string(&arguments));
    put_strings(&strings, (const char *[]){value}, value ? 1 : 0);
    free(value);
  } else if (request->question == QUESTION_TASKS_FENCED) {
    pid_t first = bindings_restore();
    if (first) helper_note_task(first);
    put_number(&strings, 0);
    error = first ? NULL : "the first task is gone";
  } else {
    struct slow_request *copy = malloc(sizeof *copy + arguments.left);
    if (copy) {
      *copy = (struct slow_request){*request, arguments.left};
      memcpy(copy->arguments, arguments.next, arguments.left);
    }
    if (copy && start_thread(NULL, STACK_SIZE, answer_slowly, copy) == 0) return;
    free(copy);
    error = "no thread could be started";
  }
  respond(request, error, &strings);
}

static void *cancel(void *whole_job) {
  struct subject step = ids();
  const char *error = whole_job ? controller_cancel_job(step.job_id)
                                : controller_kill_step(step.job_id, step.step_id);
  if (error) slurm_info("stepfence: cannot cancel the %s: %s", whole_job ? "job" : "step", error);
  cancellations--;
  return NULL;
}

void requests_cancel(bool whole_job) {
  cancellations++;
  int error = start_thread(NULL, STACK_SIZE, cancel, whole_job ? &subject : NULL);
  if (!error) return;
  cancellations--;
  slurm_info("stepfence: cannot start a thread to cancel: %s", strerror(error));
}

void requests_finish(int64_t deadline) {
  while (cancellations > 0 && now_ms() < deadline) usleep(POLL_US);
}
