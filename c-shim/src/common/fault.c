#include "common/fault.h"

#include <slurm/spank.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool set_fault(enum verdict verdict, struct fault *fault, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->text, sizeof fault->text, format, arguments);
  va_end(arguments);
  fault->verdict = verdict;
  return false;
}

static void each_line(void (*write)(const char *, ...), const char *text) {
  while (*text) {
    size_t length = strcspn(text, "\n");
    write(LINE_PREFIX "%.*s", (int)length, text);
    text += length + (text[length] == '\n');
  }
}

void log_lines(enum level level, const char *text) {
  each_line(level == LEVEL_ERROR  ? slurm_error
            : level == LEVEL_INFO ? slurm_info
                                  : slurm_debug,
            text);
}

void tell_lines(const char *text) { each_line(slurm_spank_log, text); }
