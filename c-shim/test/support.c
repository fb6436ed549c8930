#include "support.h"

#include <endian.h>
#include <pthread.h>
#include <slurm/spank.h>
#include <stdarg.h>

#include "requests/answers.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char calls[4096];

static void note_list(const char *kind, const char *format, va_list arguments) {
  char text[512];
  vsnprintf(text, sizeof text, format, arguments);
  pthread_mutex_lock(&lock);
  size_t used = strlen(calls);
  snprintf(calls + used, sizeof calls - used, "%s %s\n", kind, text);
  pthread_mutex_unlock(&lock);
}

#define NOTING(function, kind)             \
  void function(const char *format, ...) { \
    va_list arguments;                     \
    va_start(arguments, format);           \
    note_list(kind, format, arguments);    \
    va_end(arguments);                     \
  }

static void note(const char *format, ...);
NOTING(note, "call");
NOTING(slurm_error, "error");
NOTING(slurm_info, "info");
NOTING(slurm_debug, "debug");
NOTING(slurm_spank_log, "tell");

const char *slurm_calls(void) {
  static char taken[sizeof calls];
  pthread_mutex_lock(&lock);
  strcpy(taken, calls);
  calls[0] = '\0';
  pthread_mutex_unlock(&lock);
  return taken;
}

int spank_remote(spank_t spank) { return 1; }

spank_context_t spank_context(void) { return S_CTX_REMOTE; }

const char *spank_strerror(spank_err_t error) { return "Slurm says no"; }

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...) {
  if (!spank || !spank->task || (item != S_TASK_PID && item != S_TASK_EXIT_STATUS))
    return ESPANK_NOT_AVAIL;
  if (item == S_TASK_EXIT_STATUS && !spank->task->exited) return ESPANK_NOT_TASK;
  va_list arguments;
  va_start(arguments, item);
  *va_arg(arguments, int *) = item == S_TASK_PID ? spank->task->pid : spank->task->estatus;
  va_end(arguments);
  return ESPANK_SUCCESS;
}

spank_err_t spank_setenv(spank_t spank, const char *name, const char *value, int overwrite) {
  note("setenv %s=%s", name, value);
  return strcmp(name, "FULL") == 0 ? ESPANK_ERROR : ESPANK_SUCCESS;
}

spank_err_t spank_getenv(spank_t spank, const char *name, char *value, int size) {
  return ESPANK_ENV_NOEXIST;
}

spank_err_t spank_unsetenv(spank_t spank, const char *name) {
  note("unsetenv %s", name);
  return ESPANK_SUCCESS;
}

spank_err_t spank_job_control_setenv(spank_t spank, const char *name, const char *value, int over) {
  note("control setenv %s=%s", name, value);
  return ESPANK_SUCCESS;
}

spank_err_t spank_job_control_unsetenv(spank_t spank, const char *name) {
  note("control unsetenv %s", name);
  return ESPANK_SUCCESS;
}

spank_err_t spank_prepend_task_argv(spank_t spank, int argc, const char *argv[]) {
  for (int i = 0; i < argc; i++) note("prepend %s", argv[i]);
  return ESPANK_SUCCESS;
}

/* The real calls are tested on real Slurm. */
#define DOWN(function, ...) \
  const char *function(__VA_ARGS__) { return "it is down"; }

DOWN(job_record_usable_cpus, uint32_t job_id, struct buffer *strings)
DOWN(job_record_state, uint32_t job_id, struct buffer *strings)
DOWN(job_record_get, uint32_t job_id, int64_t run, bool with_cpus, struct buffer *strings)
DOWN(controller_first_rank, uint32_t job_id, uint32_t step_id, struct buffer *strings)
DOWN(controller_end, enum ending how, uint32_t job_id, uint32_t step_id)
DOWN(controller_set_admin_comment, uint32_t job_id, const char *text)
DOWN(controller_notify_job, uint32_t job_id, const char *text)
DOWN(slurmd_forward, const char *nodes, const char *socket, const char *text)

void put_strings(struct buffer *buffer, const char *const *strings, size_t count) {
  put_number(buffer, (int64_t)count);
  for (size_t i = 0; i < count; i++) put_string(buffer, strings[i]);
}

struct settings settings_of(char *host, char *deadline) {
  struct settings settings;
  CHECK(settings_read(2, (char *[]){host, deadline}, &settings, &(struct fault){0}));
  return settings;
}

void put_blob(struct buffer *buffer, struct buffer *inner) {
  uint32_t length = htobe32((uint32_t)inner->length);
  put_raw(buffer, &length, sizeof length);
  put_all(buffer, inner);
  buffer_free(inner);
}

struct buffer reply_body(int64_t sequence, enum verdict verdict, const char *message,
                         struct buffer *actions) {
  struct buffer body = {0};
  put_number(&body, sequence);
  put_number(&body, verdict);
  put_string(&body, message);
  put_blob(&body, actions);
  put_blob(&body, &(struct buffer){0});
  return body;
}
