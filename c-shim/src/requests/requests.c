#include "requests/requests.h"

#include <dlfcn.h>
#include <errno.h>
#include <slurm/slurm.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "actions/actions.h"
#include "common/system.h"
#include "hooks/slots.h"
#include "link/link.h"
#include "requests/answers.h"
#include "site/site.h"

#define STACK_SIZE (1u << 20)
#define POLL_US 2000

/* The primary gid is the first. */
struct subject {
  uint32_t job_id, step_id;
  uid_t uid;
  int64_t run;
  struct buffer gids, environment, argv;
};

struct request {
  enum question question;
  int64_t generation, id;
  size_t length;
  unsigned char arguments[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct subject subject;
static atomic_int cancellations;

void requests_remember(spank_t spank) {
  char **environment = environ, **argv = NULL;
  gid_t gid = 0, *gids = NULL;
  int argc = 0, gid_count = 0;
  HOLD(&lock);
  spank_get_item(spank, S_JOB_ID, &subject.job_id);
  spank_get_item(spank, S_JOB_STEPID, &subject.step_id);
  spank_get_item(spank, S_JOB_UID, &subject.uid);
  spank_get_item(spank, S_JOB_GID, &gid);
  spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
  subject.run = ANY_RUN;
  if (spank_remote(spank) == 1) {
    spank_get_item(spank, S_JOB_ENV, &environment);
    spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &gids, &gid_count);
    /* The extern step has no job environment. */
    if (subject.step_id != SLURM_EXTERN_CONT) subject.run = slurm_restart_count(spank);
  }
  buffer_free(&subject.gids);
  buffer_free(&subject.environment);
  buffer_free(&subject.argv);
  put_raw(&subject.gids, &gid, sizeof gid);
  if (gids) put_raw(&subject.gids, gids, (size_t)gid_count * sizeof gid);
  while (environment && *environment) put_string(&subject.environment, *environment++);
  for (int i = 0; argv && i < argc; i++) put_string(&subject.argv, argv[i]);
}

static void copy_locked(struct buffer *copy, const struct buffer *original) {
  HOLD(&lock);
  put_all(copy, original);
}

/* Its buffers are to be read only through copy_locked. */
static struct subject ids(void) {
  HOLD(&lock);
  return subject;
}

static const char *put_group_names(struct buffer *names) {
  BUFFER(gids);
  copy_locked(&gids, &subject.gids);
  const char *error = NULL;
  for (size_t i = 0; i < gids.length / sizeof(gid_t) && !error; i++)
    error = look_up(false, NULL, ((gid_t *)gids.bytes)[i], names);
  return error;
}

static uint32_t get_id(struct reader *arguments) {
  return (uint32_t)strtoul(get_string(arguments), NULL, 10);
}

static const char *run_helper(struct reader *arguments, struct buffer *strings) {
  BUFFER(gids);
  BUFFER(variables);
  copy_locked(&gids, &subject.gids);
  copy_locked(&variables, &subject.environment);
  struct reader each = reader_of(&variables);
  int64_t time_ms = get_id(arguments);
  FREED const char **command = get_strings(arguments, SIZE_MAX);
  FREED const char **environment = get_strings(&each, SIZE_MAX);
  if (!gids.length || !command || !environment) return strerror(ENOMEM);
  return helper_run(&(struct helper){ids().uid, (gid_t *)gids.bytes, gids.length / sizeof(gid_t),
                                     command, environment, time_ms},
                    strings);
}

static const char *act(enum question question, struct reader *arguments) {
  if (question == QUESTION_FORWARD) {
    const char *node = get_string(arguments), *socket = get_string(arguments);
    return slurmd_forward(node, socket, get_string(arguments));
  }
  uint32_t job_id = get_id(arguments);
  if (question == QUESTION_NOTIFY_JOB) return controller_notify_job(job_id, get_string(arguments));
  return controller_end(question == QUESTION_KILL_STEP ? KILL_STEP : END_JOB_OUT_OF_MEMORY, job_id,
                        get_id(arguments));
}

static const char *answer_slowly(enum question question, struct reader *arguments,
                                 struct buffer *strings) {
  struct subject step = ids();
  switch (question) {
    case QUESTION_USER_NAME:
      return look_up(true, NULL, step.uid, strings);
    case QUESTION_GROUP_NAMES:
      return put_group_names(strings);
    case QUESTION_USER_ID:
    case QUESTION_GROUP_ID:
      return look_up(question == QUESTION_USER_ID, get_string(arguments), 0, strings);
    case QUESTION_JOB_RECORD:
    case QUESTION_BRIEF_JOB_RECORD:
      return job_record_get(step.job_id, step.run, question == QUESTION_JOB_RECORD, strings);
    case QUESTION_USABLE_CPUS:
      return job_record_usable_cpus(step.job_id, strings);
    case QUESTION_JOB_STATE:
      return job_record_state(step.job_id, strings);
    case QUESTION_SET_ADMIN_COMMENT:
      return controller_set_admin_comment(step.job_id, get_string(arguments));
    case QUESTION_KNOWN_FIRST_RANK:
      return "no task has started";
    case QUESTION_FIRST_RANK:
      return controller_first_rank(step.job_id, step.step_id, strings);
    case QUESTION_HELPER:
      return run_helper(arguments, strings);
    default:
      return act(question, arguments);
  }
}

static void *serve(void *argument) {
  FREED struct request *request = argument;
  struct reader arguments = {request->arguments, request->length, false};
  BUFFER(strings);
  const char *error = answer_slowly(request->question, &arguments, &strings);
  link_answer(request->generation, request->id, error, &strings);
  return NULL;
}

void requests_answer(enum question question, int64_t generation, int64_t id,
                     struct reader arguments) {
  BUFFER(strings);
  const char *error = NULL;
  if (question == QUESTION_ENVIRONMENT || question == QUESTION_ARGV) {
    copy_locked(&strings, question == QUESTION_ARGV ? &subject.argv : &subject.environment);
  } else if (question == QUESTION_CONTROL_VARIABLE) {
    /* What spank_job_control_getenv calls. It needs no handle, and cuts no value short. */
    char *(*get)(const char *) = dlsym(RTLD_DEFAULT, "spank_get_job_env");
    const char *value = get ? get(get_string(&arguments)) : NULL;
    if (value) put_string(&strings, value);
  } else if (question == QUESTION_PRINT) {
    output_print(get_string(&arguments));
  } else if (question == QUESTION_SLURM_OPTION) {
    FREED char *value = slurm_option(get_string(&arguments));
    if (value) put_string(&strings, value);
  } else if (question == QUESTION_TASKS_FENCED) {
    pid_t first = bindings_restore();
    if (first) helper_note_task(first);
    error = first ? NULL : "the first task is gone";
  } else if ((question == QUESTION_KNOWN_FIRST_RANK || question == QUESTION_FIRST_RANK) &&
             slots_first_rank() >= 0) {
    put_decimal(&strings, slots_first_rank()); /* The controller need not be asked. */
  } else {
    struct request *request = malloc(sizeof *request + arguments.left);
    if (request) {
      *request = (struct request){question, generation, id, arguments.left};
      memcpy(request->arguments, arguments.next, arguments.left);
    }
    if (request && start_thread(NULL, STACK_SIZE, serve, request) == 0) return;
    free(request);
    error = "no thread could be started";
  }
  link_answer(generation, id, error, &strings);
}

static void *cancel(void *whole_job) {
  struct subject step = ids();
  const char *error = controller_end(whole_job ? CANCEL_JOB : KILL_STEP, step.job_id, step.step_id);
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
