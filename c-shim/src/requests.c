#include "requests.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "controller.h"
#include "system.h"

#define STACK_SIZE (1u << 20)
#define LARGEST_NSS_ENTRY (16u << 20)
#define POLL_US 2000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct subject {
  uint32_t job_id, step_id;
  uid_t uid;
  struct buffer gids, environment, argv;
} subject;
static atomic_int cancellations;

static size_t count_of(char **strings) {
  size_t count = 0;
  while (strings && strings[count]) count++;
  return count;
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
  put_number(&now.gids, gid);
  for (int i = 0; gids && i < gid_count; i++) put_number(&now.gids, gids[i]);
  put_strings(&now.environment, (const char *const *)environment, count_of(environment));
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

/* Appends the id's name, or "" if it has none. Gives errno. */
static int put_name(struct buffer *names, enum question question, uint32_t id) {
  int error = ERANGE;
  for (size_t size = 4096; error == ERANGE && size <= LARGEST_NSS_ENTRY; size *= 4) {
    char *scratch = malloc(size);
    if (!scratch) return ENOMEM;
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    error = question == QUESTION_USER_NAME ? getpwuid_r(id, &user, scratch, size, &found_user)
                                           : getgrgid_r(id, &group, scratch, size, &found_group);
    if (error == ENOENT || error == ESRCH) error = 0;
    if (!error) put_string(names, found_user ? user.pw_name : found_group ? group.gr_name : "");
    free(scratch);
  }
  return error;
}

static struct subject ids(void) {
  pthread_mutex_lock(&lock);
  struct subject copy = {.job_id = subject.job_id, .step_id = subject.step_id, .uid = subject.uid};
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
    error = put_name(names, question, (uint32_t)get_number(&each));
  buffer_free(&numbers);
  return error ? strerror(error) : NULL;
}

static void *answer_slowly(void *argument) {
  struct request *request = argument;
  struct buffer strings = {0};
  const char *error = request->question == QUESTION_JOB_RECORD
                          ? controller_job_record(ids().job_id, &strings)
                          : look_up_names(request->question, &strings);
  respond(request, error, &strings);
  free(request);
  return NULL;
}

/* What spank_job_control_getenv calls. It needs no handle, and cuts no value short. */
static void put_control_variable(struct buffer *strings, const char *name) {
  char *(*get)(const char *) = dlsym(RTLD_DEFAULT, "spank_get_job_env");
  const char *value = get ? get(name) : NULL;
  put_strings(strings, &value, value ? 1 : 0);
}

void requests_answer(const struct request *request, const char *name) {
  struct buffer strings = {0};
  const char *error = NULL;
  if (request->question == QUESTION_ENVIRONMENT) {
    copy_locked(&strings, &subject.environment);
  } else if (request->question == QUESTION_ARGV) {
    copy_locked(&strings, &subject.argv);
  } else if (request->question == QUESTION_CONTROL_VARIABLE) {
    put_control_variable(&strings, name);
  } else {
    struct request *copy = malloc(sizeof *copy);
    if (copy) *copy = *request;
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
