#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "common/system.h"
#include "link/link_state.h"

#define STACK_SIZE (256u << 10)
#define STOP_MS 1000

struct link the_link = {.wake = -1, .host = NO_HOST, .lock = PTHREAD_MUTEX_INITIALIZER};
static struct link *const self = &the_link;

/* Also in a forked task, which must not hold root's channel, even until it execs. */
static void shut(void) {
  close_variable(&self->wake);
  host_close(&self->host);
  self->running = false;
}

static void prepare_once(void) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&self->changed, &monotonic);
  pthread_atfork(NULL, NULL, shut);
}

bool link_start(const struct settings *settings, enum context context, struct buffer opening,
                struct fault *fault) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_once);
  buffer_free(&self->opening);
  self->opening = opening;
  self->settings = *settings;
  self->context = context;
  self->stopping = self->must_drop = self->opened = self->ever_opened = self->had_service = false;
  self->awaited_until = 0;
  self->no_jvm.verdict = VERDICT_OK;
  /* Slurm sets the step up while the service answers. */
  bool called = context == CONTEXT_REMOTE && settings->host != HOST_EMBEDDED &&
                host_call_service(settings, &self->host, fault);
  if (!called && !host_open(settings, context, &self->host, fault)) return false;
  self->greeted = !called && self->host.is_service;
  self->had_host = !called;

  HOLD(&self->lock);
  self->running = false;
  self->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int error = self->wake < 0 ? errno : start_thread(&self->thread, STACK_SIZE, link_run, NULL);
  while (!error && !self->running) pthread_cond_wait(&self->changed, &self->lock);
  if (error) shut();
  return !error || job_fault(fault, "cannot start a thread: %s; try again", strerror(error));
}

void link_wake(void) { eventfd_write(self->wake, 1); }

void link_finish_call(const struct fault *fault) {
  struct call *call = self->call;
  if (!call) return;
  if (fault) *call->fault = *fault;
  call->succeeded = !fault;
  call->done = true;
  self->call = NULL;
  pthread_cond_signal(&self->changed);
}

void link_allow_repeat(void) {
  HOLD(&self->lock);
  self->may_repeat = !self->ever_opened;
}

/* With the lock held. False once the deadline has passed. */
static bool await_change(int64_t deadline) {
  struct timespec until = timespec_of(deadline);
  return pthread_cond_timedwait(&self->changed, &self->lock, &until) == 0;
}

bool link_call(const struct buffer *hook, int64_t deadline, struct reply *reply,
               struct fault *fault) {
  struct call call = {.hook = hook, .deadline = deadline, .reply = reply, .fault = fault};
  *reply = (struct reply){0};
  if (!self->running) return job_fault(fault, "a forked process cannot reach the JVM");
  HOLD(&self->lock);
  self->call = &call;
  self->was_cut = false;
  link_wake();
  while (!call.done && await_change(deadline)) continue;
  self->call = NULL;
  self->may_repeat = false;
  if (call.done) return call.succeeded;
  self->must_drop = self->was_cut = call.sent;
  link_wake();
  return job_fault(fault,
                   "the JVM did not answer in time; try again, and tell an admin if it recurs");
}

int64_t link_await_embedded_jvm(int64_t most_ms) {
  int64_t start = now_ms();
  HOLD(&self->lock);
  while (host_was_embedded && !self->greeted && !self->generation && await_change(start + most_ms))
    continue;
  return now_ms() - start;
}

int64_t link_await_service(int64_t most_ms) {
  int64_t start = now_ms();
  if (!self->running || !self->resume.length) return 0;
  HOLD(&self->lock);
  for (int64_t end; (end = MIN(self->awaited_until, start + most_ms)) > now_ms();)
    await_change(end);
  return now_ms() - start;
}

bool link_was_cut(void) {
  HOLD(&self->lock);
  return self->was_cut;
}

void link_keep(struct buffer resume) {
  HOLD(&self->lock);
  self->resume = resume;
  if (self->was_cut || self->had_service) link_wake();
}

void link_answer(int64_t generation, int64_t id, const char *error, const struct buffer *strings) {
  HOLD(&self->lock);
  if (generation != self->generation) return;
  put_answer(&self->outbox, id, error, strings);
  link_wake();
}

void link_stop(void) {
  if (!self->running) return;
  pthread_mutex_lock(&self->lock);
  self->stopping = true;
  self->generation++;
  link_wake();
  pthread_mutex_unlock(&self->lock);

  /* The thread may be stuck in Slurm's log, or greeting a silent service. It is then left be. */
  if (!join_within(self->thread, STOP_MS)) return;
  shut();
  buffer_free(&self->inbox);
  buffer_free(&self->outbox);
  buffer_free(&self->resume);
}
