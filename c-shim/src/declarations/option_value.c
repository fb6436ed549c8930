/* test/declarations/values.tsv holds this and Java to the same answers, word for word. */
#include "declarations/option_value.h"

#include <errno.h>
#include <regex.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_SIZE 40
#define LARGEST_SIZE (1ULL << 60)
#define LONGEST_TIME (36500 * 86400LL)
#define DIGITS "0123456789"
#define UNITS "KMGT"
/* What Java's String.strip takes away, within ASCII. */
#define SPACES " \t\n\v\f\r\x1c\x1d\x1e\x1f"

/* Appends to the problem, and returns false for the caller to pass on. */
__attribute__((format(printf, 2, 3))) static bool say(struct value_problem *problem,
                                                      const char *format, ...) {
  size_t used = strlen(problem->text);
  va_list values;
  va_start(values, format);
  vsnprintf(problem->text + used, sizeof problem->text - used, format, values);
  va_end(values);
  return false;
}

static bool say_words(struct value_problem *problem, const char *lead, const char *words) {
  say(problem, "%s", lead);
  for (; *words; words++)
    say(problem, "%.*s", *words == ',' ? 4 : 1, *words == ',' ? " or " : words);
  return false;
}

static bool say_size(struct value_problem *problem, const char *lead, long long bytes) {
  for (int power = 4; power > 0; power--)
    if (bytes % (1LL << (10 * power)) == 0)
      return say(problem, "%s%lld%c", lead, bytes / (1LL << (10 * power)), UNITS[power - 1]);
  return say(problem, "%s%lld byte%s", lead, bytes, bytes == 1 ? "" : "s");
}

static bool is_among(const char *words, const char *value) {
  while (*words) {
    size_t length = strcspn(words, ",");
    if (strlen(value) == length && strncasecmp(words, value, length) == 0) return true;
    words += length + (words[length] == ',');
  }
  return false;
}

static bool is_choice(const char *choices, const char *value, struct value_problem *problem) {
  return is_among(choices, value) || say_words(problem, "no such choice; write ", choices);
}

static bool is_number(const struct value_type *type, const char *value,
                      struct value_problem *problem) {
  const char *digits = value + (*value == '-' || *value == '+');
  errno = 0;
  long long number = strtoll(value, NULL, 10);
  return (*digits && !digits[strspn(digits, DIGITS)] && errno == 0 && number >= type->min &&
          number <= type->max) ||
         say(problem, "write a whole number from %lld to %lld", type->min, type->max);
}

/* The bytes of the unit that is all of this text, or 0. */
static uint64_t unit_bytes(const char *unit, size_t length) {
  if (length == 0) return 1U << 20;
  const char *letter = strchr(UNITS, *unit >= 'a' ? *unit - 'a' + 'A' : *unit);
  bool known = letter && (length == 1 || (length == 2 && strncasecmp(unit + 1, "B", 1) == 0) ||
                          (length == 3 && strncasecmp(unit + 1, "iB", 2) == 0));
  return known ? 1ULL << (10 * (letter - UNITS + 1)) : 0;
}

static bool is_size(const struct value_type *type, const char *value,
                    struct value_problem *problem) {
  value += strspn(value, SPACES);
  const char *end = value + strlen(value);
  while (end > value && strchr(SPACES, end[-1])) end--;
  size_t whole_digits = strspn(value, DIGITS);
  const char *fraction = value + whole_digits + (value[whole_digits] == '.');
  size_t fraction_digits = strspn(fraction, DIGITS);
  const char *unit = fraction + fraction_digits + strspn(fraction + fraction_digits, SPACES);
  uint64_t scale = unit_bytes(unit, unit < end ? (size_t)(end - unit) : 0);
  if (end - value > LONGEST_SIZE || scale == 0 || whole_digits + fraction_digits == 0) {
    return say(problem,
               "not a size; write MiB, or a number with K, M, G or T, such as 512, 4G or 1.5G");
  }
  /* Long multiplication from the right, so that no digit is rounded. */
  uint64_t part = 0;
  for (size_t i = fraction_digits; i > 0; i--)
    part = ((uint64_t)(fraction[i - 1] - '0') * scale + part) / 10;
  uint64_t whole = whole_digits ? strtoull(value, NULL, 10) : 0;
  bool has_fraction = strspn(fraction, "0") < fraction_digits;
  if (whole > LARGEST_SIZE / scale - has_fraction)
    return say(problem, "too large; a size is at most 1048576T");
  long long bytes = (long long)(whole * scale + part);
  if (bytes < type->min) return say_size(problem, "too small; write at least ", type->min);
  return bytes <= type->max || say_size(problem, "too large; write at most ", type->max);
}

static bool is_utf8(const char *value) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  for (const uint8_t *at = (const uint8_t *)value; *at;) {
    uint32_t lead = *at++;
    int more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : lead >= 0xc0 ? 1 : 0;
    uint32_t code = lead & (0x7fU >> more);
    for (int i = 0; i < more; i++, at++) {
      if ((*at & 0xc0) != 0x80) return false;
      code = code << 6 | (*at & 0x3fU);
    }
    if ((lead & 0xc0) == 0x80 || code < least[more] || code > 0x10ffff || code >> 11 == 0x1b)
      return false;
  }
  return true;
}

static bool has_form(const char *form, const char *value) {
  char whole[1024];
  regex_t pattern;
  /* A plugin's pattern that does not compile here is left to Java. */
  if (snprintf(whole, sizeof whole, "^(%s)$", form) >= (int)sizeof whole ||
      regcomp(&pattern, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
    return true;
  bool found = regexec(&pattern, value, 0, NULL, 0) == 0;
  regfree(&pattern);
  return found;
}

/* A string's choices are its pattern, a comma, and what to write instead. */
static bool matches(const char *choices, const char *value, struct value_problem *problem) {
  size_t length = strcspn(choices, ",");
  return !choices[length] || has_form(strndupa(choices, length), value) ||
         say(problem, "write %s", choices + length + 1);
}

static bool is_double(const struct value_type *type, const char *value,
                      struct value_problem *problem) {
  double number = strtod(value, NULL);
  return (has_form("[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)(e[+-]?[0-9]+)?", value) &&
          number >= (double)type->min && number <= (double)type->max) ||
         say(problem, "write a decimal number from %lld to %lld", type->min, type->max);
}

static const char time_units[] = "dhms";
static const long long unit_seconds[] = {86400, 3600, 60, 1};

/* Without letters, the separators tell the first number's unit, and each next one is smaller. */
static long long seconds_of(const char *time) {
  long long seconds = 0;
  long unit = strchr(time, '-') ? 0 : strchr(time, ':') != strrchr(time, ':') ? 1 : 2;
  for (char *end; *time; time = end + (*end != '\0'), unit++) {
    long long number = strtoll(time, &end, 10);
    const char *letter = strchr(time_units, *end | ' ');
    seconds += number * unit_seconds[letter ? letter - time_units : unit];
  }
  return seconds;
}

static bool is_duration(const struct value_type *type, const char *value,
                        struct value_problem *problem) {
  bool endless = is_among("-1,infinite,unlimited", value);
  if (!endless &&
      !has_form("([0-9]{1,9}-)?[0-9]{1,9}(:[0-9]{1,9}){0,2}|([0-9]{1,9}[dhms]){1,4}", value)) {
    return say(problem,
               "not a time; write MINUTES, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or units as in 30s, "
               "5m, 2h, 1d or 1h30m");
  }
  long long seconds = endless ? LONGEST_TIME : seconds_of(value);
  long long bound = seconds < type->min ? type->min : type->max;
  int unit = 0;
  while (bound % unit_seconds[unit]) unit++;
  return (seconds >= type->min && seconds <= type->max) ||
         say(problem, "too %s %lld%c",
             seconds < bound ? "short; write at least" : "long; write at most",
             bound / unit_seconds[unit], time_units[unit]);
}

static bool is_one(const struct value_type *type, const char *value,
                   struct value_problem *problem) {
  if (is_among("flag,boolean", type->kind)) return !*value || is_choice("yes,no", value, problem);
  if (is_among("int,long", type->kind)) return is_number(type, value, problem);
  if (strcmp(type->kind, "size") == 0) return is_size(type, value, problem);
  if (strcmp(type->kind, "double") == 0) return is_double(type, value, problem);
  if (strcmp(type->kind, "duration") == 0) return is_duration(type, value, problem);
  if (strcmp(type->kind, "enum") == 0) return is_choice(type->choices, value, problem);
  if (strcmp(type->kind, "string") != 0) return true;
  if (type->list && !*value) return say(problem, "an item is empty; write one comma between items");
  return is_utf8(value) ? matches(type->choices, value, problem)
                        : say(problem, "not UTF-8; write it in that encoding");
}

bool option_value_is_valid(const struct value_type *type, const char *value,
                           struct value_problem *problem) {
  char items[LONGEST_VALUE + 1];
  problem->text[0] = '\0';
  if (snprintf(items, sizeof items, "%s", value) > LONGEST_VALUE)
    return say(problem, "too long; a value has at most %d bytes", LONGEST_VALUE);
  if (is_among(type->words, value)) return true;
  for (char *rest = items; rest;)
    if (!is_one(type, strsep(&rest, type->list ? "," : ""), problem))
      return *type->words && say_words(problem, "; or write ", type->words);
  return true;
}
