/* Chooses the JVM that serves this process, and connects to it. */
#pragma once

#include "common/settings.h"
#include "link/wire.h"

struct host {
  int socket;
  /* What a JVM of our own printed; -1 for the node service. */
  int output;
  bool is_service;
};

#define NO_HOST \
  { .socket = -1, .output = -1 }

/* The node service if it answers and may be used, else a JVM of our own if that may be. */
bool host_open(const struct settings *settings, enum context context, struct host *host,
               struct fault *fault);
/* One try at the node service. */
bool host_open_service(const struct settings *settings, struct host *host, struct fault *fault);
/* Its two halves. */
bool host_call_service(const struct settings *settings, struct host *host, struct fault *fault);
bool host_await_greeting(const struct settings *settings, struct host *host, struct fault *fault);
/* Tries for as long as it may be restarting. */
bool host_await_service(const struct settings *settings, struct host *host, struct fault *fault);
/* Tells all steps of the node that the service is lost. */
void outage_begin(void);
/* `why` goes to the log. */
bool host_open_own(const struct settings *settings, enum context context, const char *why,
                   struct host *host, struct fault *fault);
/* Whether this process has started a JVM in itself, which it can do only once. */
extern bool host_was_embedded;
/* Says why a JVM of our own ended before it greeted. */
void host_explain_failed_start(const struct host *host, struct fault *fault);
/* Leaves `is_service` as it is. */
void host_close(struct host *host);

/* Checks the body of the other side's greeting. */
bool check_hello(struct reader *hello, const char *peer, struct fault *fault);
bool send_hello(int socket);
