/* The rules are those of Java's ConfigCursor; test/declarations/config.tsv holds both to them. */
#include <stdio.h>
#include <string.h>

#include "common/system.h"
#include "site/reading.h"

#define LARGEST_CONFIG (1 << 20)
#define LARGE_CONFIG (64 << 10)
#define BLANKS " \t"
#define NEWLINES "\r\n"

atomic_bool config_is_large;

static bool starts_with(const char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static const char *line_end(const char *at) { return at + strcspn(at, NEWLINES); }

static const char *next_physical_line(const char *at) {
  at = line_end(at);
  return at + (at[0] == '\r' && at[1] == '\n') + (at[0] != '\0');
}

static bool is_continuation(const char *at) {
  return *at == '\\' && strchr("#" NEWLINES, at[1 + strspn(at + 1, BLANKS)]) != NULL;
}

static bool is_continued_comment(const char *at) {
  if (*at != '#') return false;
  const char *last = line_end(at) - 1;
  while (*last == ' ' || *last == '\t') last--;
  return *last == '\\';
}

static const char *skip_blanks(const char *at) {
  at += strspn(at, BLANKS);
  while (is_continuation(at)) do {
      at = next_physical_line(at);
      at += strspn(at, BLANKS);
    } while (is_continued_comment(at));
  return at;
}

/* The partner of the quote at `at`, or else the end of the line. */
static const char *closing_quote(const char *at) {
  return at + 1 + strcspn(at + 1, *at == '"' ? "\"" NEWLINES : "'" NEWLINES);
}

static const char *next_logical_line(const char *at, bool semicolons) {
  for (;;) {
    at += strcspn(at, "\"'\\;#" NEWLINES);
    if (*at == '"' || *at == '\'') {
      const char *end = closing_quote(at);
      at = end + (*end == *at);
    } else if (is_continuation(at)) {
      at = skip_blanks(at);
    } else if (*at == ';' && semicolons) {
      return at + 1;
    } else if (*at == ';' || *at == '\\') {
      at++;
    } else {
      return next_physical_line(at);
    }
  }
}

static bool read_path(const char *at, char path[PATH_MAX]) {
  size_t length = 0;
  while (!strchr(BLANKS ";#" NEWLINES, *at) && !is_continuation(at)) {
    bool quoted = *at == '"' || *at == '\'';
    const char *end = quoted ? closing_quote(at) : at + 1;
    size_t count = (size_t)(end - at) - quoted;
    if ((quoted && *end != *at) || length + count >= PATH_MAX) return false;
    memcpy(path + length, at + quoted, count);
    length += count;
    at = end + quoted;
  }
  path[length] = '\0';
  return path[0] == '/';
}

static const char *without_no_break_spaces(char *text) {
  char *to = strstr(text, "\xc2\xa0");
  for (const char *at = to; at; to++) {
    bool is_space = at[0] == '\xc2' && at[1] == '\xa0';
    *to = is_space ? ' ' : *at;
    at = *to ? at + 1 + is_space : NULL;
  }
  return text;
}

static void scan_text(char *text, bool semicolons, void (*found)(const char *)) {
  if (!strcasestr(text, "plugin")) return;
  const char *at = without_no_break_spaces(text);
  if (starts_with(at, "\xef\xbb\xbf")) at += 3;
  for (; *at; at = next_logical_line(at, semicolons)) {
    at = skip_blanks(at);
    if (starts_with(at, "plugin")) {
      char path[PATH_MAX];
      at = skip_blanks(at + strlen("plugin"));
      if (*at == '=' && read_path(skip_blanks(at + 1), path)) found(path);
    }
  }
}

void config_scan(const struct settings *settings, void (*found)(const char *jar)) {
  /* First, since Slurm may free its arguments while a file hangs. */
  FREED char *rules = NULL;
  size_t size = 0;
  FILE *joined = settings->first_rule < settings->argc ? open_memstream(&rules, &size) : NULL;
  for (int i = settings->first_rule; joined && i < settings->argc; i++)
    fprintf(joined, "%s ", settings->argv[i]);
  bool has_rules = joined && fclose(joined) == 0;

  CLOSED int fd = open_regular(settings->config, &size);
  FREED char *text = fd >= 0 && size <= LARGEST_CONFIG ? read_at(fd, 0, size) : NULL;
  config_is_large = text && size > LARGE_CONFIG;
  if (text) scan_text(text, false, found);
  if (has_rules) scan_text(rules, true, found);
}
