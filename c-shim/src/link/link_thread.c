/* Moves bytes, notices a lost host and finds the next. The lock is never held while it waits. */
#include <errno.h>
#include <poll.h>
#include <slurm/spank.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "common/system.h"
#include "link/link_state.h"

#define RETRY_MS 250
#define MOST_OWN_RESTARTS 3
#define FOREVER (-1)

static struct link *const self = &the_link;

static void queue_hook(int64_t sequence, int64_t deadline, const struct buffer *hook) {
  if (!self->opened) put_all(&self->outbox, &self->opening);
  self->opened = self->ever_opened = true;
  BUFFER(body);
  put_number(&body, sequence);
  put_number(&body, deadline);
  put_all(&body, hook);
  put_frame(&self->outbox, MESSAGE_HOOK, &body);
}

static void fail_call_as_lost(void) {
  struct fault fault;
  job_fault(&fault, "the %s went away; try again", self->host.is_service ? "node service" : "JVM");
  link_finish_call(self->no_jvm.verdict ? &self->no_jvm : &fault);
}

static void lose_host(void) {
  if (!self->greeted && !self->must_drop) host_explain_failed_start(&self->host, &self->no_jvm);
  if (self->host.is_service) {
    /* One that ended is restarted within seconds. One that hangs takes its watchdog far longer. */
    if (!self->must_drop) outage_begin();
    self->awaited_until = self->must_drop ? 0 : now_ms() + self->settings.service_return_ms;
    self->service_hangs = self->must_drop;
    /* The hook that it left waiting comes again at once, and must not queue behind a greeting. */
    if (self->service_hangs) self->replaced_at = now_ms();
    self->had_service = true;
    self->own_starts = 0;
  }
  if (self->call && self->call->sent && self->may_repeat && self->host.is_service) {
    /* Only once, in case it was this launch that ended the service. */
    self->call->sent = self->ever_opened = self->may_repeat = false;
  } else if (self->call && self->call->sent) {
    self->was_cut = self->greeted;
    fail_call_as_lost();
  }
  host_close(&self->host);
  buffer_free(&self->inbox);
  buffer_free(&self->outbox);
  self->opened = self->must_drop = false;
  self->generation++;
  pthread_cond_signal(&self->changed);
}

static bool open_next_host(bool resuming, bool hook_waits, bool awaited, struct host *host,
                           struct fault *fault) {
  const struct settings *settings = &self->settings;
  if (!self->had_host && self->service_hangs && settings->host == HOST_AUTO)
    return host_open_own(settings, self->context, "the node service does not answer", host, fault);
  if (!self->had_host) return host_open(settings, self->context, host, fault);
  if (hook_waits && (settings->host == HOST_SERVICE || (awaited && !resuming)))
    return host_open(settings, self->context, host, fault);
  /* The kernel holds the limits meanwhile, so a step that only runs waits for the service. */
  if (!hook_waits && self->had_service) return host_open_service(settings, host, fault);
  if (self->had_service && !self->service_hangs && host_open_service(settings, host, fault))
    return true;
  if (!self->no_jvm.verdict && self->own_starts == MOST_OWN_RESTARTS)
    job_fault(&self->no_jvm, "the JVM keeps ending; see /run/stepfence/hs_err_*.log");
  if (self->no_jvm.verdict) {
    *fault = self->no_jvm;
    return false;
  }
  const char *why = self->host.is_service ? "the node service was lost" : "the last one was lost";
  self->own_starts++;
  return host_open_own(settings, self->context, why, host, fault);
}

/* Returns how long to wait before the next try. */
static int replace_host(void) {
  struct fault fault;
  bool resuming = self->resume.length > 0, hook_waits = self->call;
  /* A new instance of a plugin cannot finish a launch that another began. */
  if ((self->no_jvm.verdict && !self->had_service) ||
      (!resuming && (self->ever_opened || !hook_waits))) {
    fail_call_as_lost();
    return FOREVER;
  }
  /* A host that drops each step at once must not be called in a loop. */
  if (!hook_waits && now_ms() < self->replaced_at + RETRY_MS) return RETRY_MS;
  struct host host = NO_HOST;
  bool awaited = now_ms() < self->awaited_until;
  pthread_mutex_unlock(&self->lock);
  bool opened = open_next_host(resuming, hook_waits, awaited, &host, &fault);
  pthread_mutex_lock(&self->lock);
  if (!opened) {
    if (!self->had_host) self->no_jvm = fault;
    if (self->had_host && !resuming) fault.verdict = VERDICT_JOB_FAULT;
    if (hook_waits) link_finish_call(&fault);
    return RETRY_MS;
  }
  self->host = host;
  self->had_host = true;
  self->replaced_at = now_ms();
  self->greeted = host.is_service;
  self->no_jvm.verdict = VERDICT_OK;
  self->awaited_until = 0;
  pthread_cond_signal(&self->changed);
  if (resuming) queue_hook(0, now_ms() + self->settings.deadline_ms, &self->resume);
  return FOREVER;
}

static bool send_some(void) {
  if (self->call && !self->call->sent) {
    queue_hook(++self->sequence, self->call->deadline, self->call->hook);
    self->call->sent = true;
  }
  if (self->outbox.failed) return false;
  if (self->outbox.length == 0) return true;
  ssize_t sent =
      send(self->host.socket, self->outbox.bytes, self->outbox.length, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent > 0) buffer_consume(&self->outbox, (size_t)sent);
  return sent >= 0 || errno == EAGAIN || errno == EINTR;
}

static bool receive_some(void) {
  unsigned char bytes[8192];
  ssize_t got = recv(self->host.socket, bytes, sizeof bytes, MSG_DONTWAIT);
  if (got <= 0) return got < 0 && (errno == EAGAIN || errno == EINTR);
  put_raw(&self->inbox, bytes, (size_t)got);

  struct reader stream = reader_of(&self->inbox), body;
  enum framing framing;
  unsigned type;
  while ((framing = get_frame(&stream, &type, &body)) == FRAME_WHOLE && link_receive(type, &body))
    continue;
  if (stream.left < self->inbox.length)
    buffer_consume(&self->inbox, self->inbox.length - stream.left);
  if (framing != FRAME_PARTIAL) slurm_info("stepfence: dropped a JVM that broke the protocol");
  return framing == FRAME_PARTIAL;
}

/* If none comes, the first hook finds the host, since only then is it safe to start a JVM. */
static void await_first_greeting(void) {
  int64_t start = now_ms();
  pthread_mutex_unlock(&self->lock);
  self->had_host = host_await_greeting(&self->settings, &self->host, &(struct fault){0});
  pthread_mutex_lock(&self->lock);
  self->greeted = self->had_host;
  self->service_hangs = !self->had_host && now_ms() - start >= self->settings.service_wait_ms;
}

void *link_run(UNUSED void *unused) {
  /* A thread's first allocation maps memory. Under slurmstepd_memlock_all only root's euid may. */
  put_number(&self->inbox, 0);
  buffer_free(&self->inbox);
  HOLD(&self->lock);
  self->running = true;
  pthread_cond_signal(&self->changed);
  if (!self->had_host) await_first_greeting();
  while (!self->stopping) {
    int timeout = self->host.socket < 0 ? replace_host() : FOREVER;
    if (self->host.socket >= 0 && (self->must_drop || !send_some())) {
      lose_host();
      continue;
    }
    struct pollfd watched[] = {
        {.fd = self->wake, .events = POLLIN},
        {.fd = self->host.socket, .events = POLLIN | (self->outbox.length ? POLLOUT : 0)}};
    pthread_mutex_unlock(&self->lock);
    poll(watched, COUNT(watched), timeout);
    eventfd_t wakes;
    if (watched[0].revents) eventfd_read(self->wake, &wakes);
    bool alive = !(watched[1].revents & ~POLLOUT) || receive_some();
    pthread_mutex_lock(&self->lock);
    if (!alive) lose_host();
  }
  return NULL;
}
