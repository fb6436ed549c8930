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

/* Returns false, so that a failing function can end with `return node_fault(...)`. */
__attribute__((format(printf, 3, 4))) bool set_fault(enum verdict verdict, struct fault *fault,
                                                     const char *format, ...);
#define job_fault(...) set_fault(VERDICT_JOB_FAULT, __VA_ARGS__)
#define node_fault(...) set_fault(VERDICT_NODE_FAULT, __VA_ARGS__)

/* Writes to Slurm's log. An error also reaches the user wherever Slurm passes errors on. */
void log_lines(enum level level, const char *text);
/* Prints to the user, from a client or a task. */
void tell_lines(const char *text);
