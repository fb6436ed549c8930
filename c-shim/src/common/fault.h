/* What went wrong, and whose fault it is. */
#pragma once

#include <stdbool.h>

#include "link/protocol.h"

#define LINE_PREFIX "stepfence: "

struct fault {
  enum verdict verdict;
  /* The cause and the fix, without our prefix. A job's fault may have several lines. */
  char text[2048];
};

/* Both return false, so that a failing function can end with `return node_fault(...)`. */
__attribute__((format(printf, 2, 3))) bool job_fault(struct fault *fault, const char *format, ...);
__attribute__((format(printf, 2, 3))) bool node_fault(struct fault *fault, const char *format, ...);

/* Writes to Slurm's log. An error also reaches the user wherever Slurm passes errors on. */
void log_lines(enum level level, const char *text);
/* Prints to the user, from a client or a task. */
void tell_lines(const char *text);
