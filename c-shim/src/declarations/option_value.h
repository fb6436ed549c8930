/* Checks an option's value against its declared type, as Java's ValueType does on the node. */
#pragma once

#include <stdbool.h>

#define LONGEST_VALUE 16384

struct value_type {
  const char *kind; /* flag, boolean, int, long, double, size, duration, enum, string or bytes */
  bool list;
  long long min;
  long long max;
  const char *words;   /* with commas: what may stand in place of a value */
  const char *choices; /* with commas: an enum's constants */
};

struct value_problem {
  char text[512]; /* the cause and the fix */
};

bool option_value_is_valid(const struct value_type *type, const char *value,
                           struct value_problem *problem);
