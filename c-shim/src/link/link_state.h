/* What link.c, on the hook's side, shares with link_thread.c. */
#pragma once

#include <pthread.h>

#include "link/host.h"
#include "link/link.h"

struct call {
  const struct buffer *hook;
  int64_t deadline;
  struct reply *reply;
  struct fault *fault;
  bool sent, done, succeeded;
};

struct link {
  /* Fixed while the thread runs. */
  struct settings settings;
  enum context context;
  struct buffer opening;
  int wake;
  pthread_t thread;

  /* The thread's own. A host that is lost stays here, closed, until the next one comes. */
  struct host host;
  struct buffer inbox;
  bool opened, ever_opened, service_hangs;
  /* False until the first service has greeted, or another host has taken its place. */
  bool had_host;
  int64_t replaced_at;
  int own_starts;
  /* Why the step starts no further JVM of its own, unless the verdict is OK. */
  struct fault no_jvm;

  pthread_mutex_t lock;
  /* Wakes the hook: its call has ended, or a host has greeted, gone or been replaced. */
  pthread_cond_t changed;
  struct call *call;
  int64_t sequence;
  /* Counts hosts, so that an answer for one never goes to the next. */
  int64_t generation;
  /* Until when a lost service is waited for; 0 while there is a host. */
  int64_t awaited_until;
  struct buffer outbox, resume;
  bool running, greeted, stopping, must_drop, was_cut, may_repeat;
  /* Whether the step had the service once, and so starts a JVM only for a hook. */
  bool had_service;
};

extern struct link the_link;

void *link_run(void *unused);
void link_wake(void);
/* With the lock held: ends the waiting call, if any. A NULL fault is success. */
void link_finish_call(const struct fault *fault);
/* Handles one message from Java. False if it makes no sense. */
bool link_receive(unsigned type, struct reader *body);
