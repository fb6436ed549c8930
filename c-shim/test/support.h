/* A check that ends the test, a stand-in for Slurm, and writers for what only Java sends. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/settings.h"
#include "link/wire.h"

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

struct fake_task {
  void *others[7];
  int pid;
  bool killed, exited;
  int estatus;
};

struct spank_handle {
  int magic;
  void *plugin;
  int phase;
  void *job;
  struct fake_task *task;
  void *stack;
};

/* What the shim has done to Slurm since the last call, a line each, as "setenv A=b". */
const char *slurm_calls(void);

struct settings settings_of(char *host, char *deadline);

/* A count, then each string. */
void put_strings(struct buffer *buffer, const char *const *strings, size_t count);
/* Both take over what they wrap. */
void put_blob(struct buffer *buffer, struct buffer *inner);
struct buffer reply_body(int64_t sequence, enum verdict verdict, const char *message,
                         struct buffer *actions);
