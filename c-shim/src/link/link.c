#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/system.h"
#include "link/link_state.h"

#define STACK_SIZE (256u << 10)
#define STOP_MS 1000

struct link the_link = {.wake = -1, .host = NO_HOST, .lock = PTHREAD_MUTEX_INITIALIZER};

/* Forgets each first, so that a child forked meanwhile closes no other file by its number. */
static void close_descriptors(void) {
  int wake = the_link.wake;
  the_link.wake = -1;
  if (wake >= 0) close(wake);
  host_close(&the_link.host);
}

/* A forked task must not hold root's channel, even until it execs. */
static void forget_in_child(void) {
  close_descriptors();
  the_link.running = false;
}

static void prepare_once(void) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&the_link.changed, &monotonic);
  sem_init(&the_link.started, 0, 0);
  pthread_atfork(NULL, NULL, forget_in_child);
}

bool link_start(const struct settings *settings, enum context context, struct buffer *opening,
                struct fault *fault) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  struct link *link = &the_link;
  pthread_once(&once, prepare_once);
  buffer_free(&link->opening);
  link->opening = *opening;
  *opening = (struct buffer){0};
  link->settings = *settings;
  link->context = context;
  link->stopping = link->must_drop = link->opened = link->ever_opened = link->had_service = false;
  link->awaited_until = 0;
  link->no_jvm.verdict = VERDICT_OK;
  if (!host_open(settings, context, &link->host, fault)) return false;
  link->greeted = link->host.is_service;

  link->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int error = link->wake < 0 ? errno : start_thread(&link->thread, STACK_SIZE, link_run, NULL);
  link->running = !error;
  while (!error && sem_wait(&link->started) != 0) {
  }
  if (error) close_descriptors();
  return !error || job_fault(fault, "cannot start a thread: %s; try again", strerror(error));
}

void link_wake(void) { eventfd_write(the_link.wake, 1); }

void link_finish_call(const struct fault *fault) {
  struct call *call = the_link.call;
  if (!call) return;
  if (fault) *call->fault = *fault;
  call->succeeded = !fault;
  call->done = true;
  the_link.call = NULL;
  pthread_cond_signal(&the_link.changed);
}

void link_allow_repeat(void) {
  pthread_mutex_lock(&the_link.lock);
  the_link.may_repeat = !the_link.ever_opened;
  pthread_mutex_unlock(&the_link.lock);
}

bool link_call(const struct buffer *hook, int64_t deadline, struct reply *reply,
               struct fault *fault) {
  struct link *link = &the_link;
  struct call call = {.hook = hook, .deadline = deadline, .reply = reply, .fault = fault};
  struct timespec until = timespec_of(deadline);
  *reply = (struct reply){0};
  if (!link->running) return job_fault(fault, "a forked process cannot reach the JVM");
  pthread_mutex_lock(&link->lock);
  link->call = &call;
  link->was_cut = false;
  link_wake();
  while (!call.done && pthread_cond_timedwait(&link->changed, &link->lock, &until) == 0) {
  }
  link->call = NULL;
  link->may_repeat = false;
  if (!call.done) {
    link->must_drop = link->was_cut = call.sent;
    link_wake();
    job_fault(fault, "the JVM did not answer in time; try again, and tell an admin if it recurs");
  }
  pthread_mutex_unlock(&link->lock);
  return call.succeeded;
}

int64_t link_await_embedded_jvm(int64_t most_ms) {
  struct link *link = &the_link;
  int64_t start = now_ms();
  struct timespec until = timespec_of(start + most_ms);
  pthread_mutex_lock(&link->lock);
  while (host_was_embedded() && !link->greeted && link->generation == 0 &&
         pthread_cond_timedwait(&link->changed, &link->lock, &until) == 0) {
  }
  pthread_mutex_unlock(&link->lock);
  return now_ms() - start;
}

int64_t link_await_service(int64_t most_ms) {
  struct link *link = &the_link;
  int64_t start = now_ms();
  if (!link->running || !link->resume.length) return 0;
  pthread_mutex_lock(&link->lock);
  for (int64_t end; (end = MIN(link->awaited_until, start + most_ms)) > now_ms();) {
    struct timespec until = timespec_of(end);
    pthread_cond_timedwait(&link->changed, &link->lock, &until);
  }
  pthread_mutex_unlock(&link->lock);
  return now_ms() - start;
}

bool link_was_cut(void) {
  pthread_mutex_lock(&the_link.lock);
  bool cut = the_link.was_cut;
  pthread_mutex_unlock(&the_link.lock);
  return cut;
}

void link_keep(struct buffer *resume) {
  pthread_mutex_lock(&the_link.lock);
  buffer_free(&the_link.resume);
  the_link.resume = *resume;
  *resume = (struct buffer){0};
  if (the_link.was_cut || the_link.had_service) link_wake();
  pthread_mutex_unlock(&the_link.lock);
}

void link_stop(void) {
  struct link *link = &the_link;
  if (!link->running) return;
  pthread_mutex_lock(&link->lock);
  link->stopping = true;
  link->generation++;
  link_wake();
  pthread_mutex_unlock(&link->lock);

  /* The thread may be stuck in Slurm's log, or greeting a silent service. It is then left be. */
  if (!join_within(link->thread, STOP_MS)) return;
  link->running = false;
  close_descriptors();
  buffer_free(&link->inbox);
  buffer_free(&link->outbox);
  buffer_free(&link->resume);
}
