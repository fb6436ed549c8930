/* docs/plugins.md gives the format of a declaration. */
#include "declarations/declarations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/system.h"
#include "declarations/option_value.h"
#include "requests/requests.h"
#include "site/site.h"

enum { MOST_OPTIONS = 256, LONGEST_QUOTE = 80 };
enum { NO_VALUE, NEEDS_VALUE, MAY_HAVE_VALUE };
enum { NAME, KIND, SHAPE, MIN, MAX, WORDS, CHOICES, LABEL, HELP, COMMANDS = 13, HELPS };

/* In the order of their own help texts in a declaration. */
static const char *const commands[] = {"srun", "sbatch", "salloc", "scrontab"};
enum { SRUN, FIELDS = HELPS + COUNT(commands) };

struct declared_option {
  struct spank_option spank;
  struct value_type type;
  char *fields; /* owns the strings of the two above */
  char *given;
  const char *commands; /* NULL for all */
};

extern const char built_in_declaration[];
static struct declared_option options[MOST_OPTIONS];
static size_t option_count, built_in_count;

static bool keep_value(struct declared_option *option, const char *value) {
  /* sbatch and salloc export an option that stood alone with this for its value. */
  bool alone = !value || (option->spank.has_arg != NEEDS_VALUE && strcmp(value, "(null)") == 0);
  free(option->given);
  if (asprintf(&option->given, "%s", alone ? "" : value) < 0) option->given = NULL;
  return option->given != NULL;
}

static void report(const struct declared_option *option, const char *problem) {
  char quoted[4 * LONGEST_QUOTE + 1] = "";
  size_t used = 0;
  const unsigned char *at = (const unsigned char *)option->given;
  for (int i = 0; *at && i < LONGEST_QUOTE; i++, at++) {
    used += (size_t)snprintf(quoted + used, sizeof quoted - used,
                             *at < ' ' || *at > '~' ? "\\x%02x" : "%c", *at);
  }
  slurm_error("stepfence: invalid --%s='%s%s': %s", option->spank.name, quoted, *at ? "..." : "",
              problem);
}

static int on_option(int index, const char *value, int remote) {
  struct declared_option *option = &options[index];
  struct value_problem problem;
  if (!keep_value(option, value)) return -1;
  /* slurmstepd would only log an error from here; Java refuses the step instead. */
  if (!remote && !option_value_is_valid(&option->type, option->given, &problem)) {
    report(option, problem.text);
    return -1;
  }
  return 0;
}

static bool is_taken(const char *name) {
  for (size_t i = 0; i < option_count; i++)
    if (strcmp(options[i].spank.name, name) == 0) return true;
  return false;
}

/* Its place among the commands, or -1. */
static int this_command(void) {
  const char *client = slurm_client();
  for (int i = 0; i < (int)COUNT(commands); i++)
    if (strcmp(client, commands[i]) == 0) return i;
  return -1;
}

static bool is_offered(const struct declared_option *option, int command) {
  return command < 0 || !option->commands || strstr(option->commands, commands[command]);
}

static void add_option(const char *line) {
  char *copy = strndup(line, strcspn(line, "\n"));
  char *rest = copy;
  char *field[FIELDS] = {0};
  for (int i = 0; i < FIELDS; i++) field[i] = strsep(&rest, "\t");
  if (!field[HELP] || !*field[HELP] || option_count == MOST_OPTIONS || is_taken(field[NAME])) {
    free(copy);
    return;
  }
  int command = this_command();
  char *own_help = command < 0 ? NULL : field[HELPS + command];

  int has_arg = strcmp(field[KIND], "flag") == 0      ? NO_VALUE
                : strcmp(field[KIND], "boolean") == 0 ? MAY_HAVE_VALUE
                                                      : NEEDS_VALUE;
  options[option_count] =
      (struct declared_option){.spank = {.name = field[NAME],
                                         .arginfo = has_arg == NO_VALUE ? NULL : field[LABEL],
                                         .usage = own_help && *own_help ? own_help : field[HELP],
                                         .has_arg = has_arg,
                                         .val = (int)option_count,
                                         .cb = on_option},
                               .type = {.kind = field[KIND],
                                        .list = strcmp(field[SHAPE], "list") == 0,
                                        .min = strtoll(field[MIN], NULL, 10),
                                        .max = strtoll(field[MAX], NULL, 10),
                                        .words = field[WORDS],
                                        .choices = field[CHOICES]},
                               .fields = copy,
                               .commands = field[COMMANDS]};
  option_count++;
}

static void add_options(const char *declaration) {
  for (const char *at = declaration; at && (at = strstr(at + 1, "\noption\t"));)
    add_option(at + strlen("\noption\t"));
}

bool declarations_load(int argc, char **argv, struct fault *fault) {
  static bool tried, in_time;
  static struct fault lateness;
  if (!tried) {
    tried = true;
    in_time = site_plugins_read(argc, argv, &lateness);
    add_options(built_in_declaration);
    built_in_count = option_count;
    for (size_t i = 0; site_plugins[i].jar; i++) add_options(site_plugins[i].declaration);
  }
  if (!in_time) *fault = lateness;
  return in_time;
}

bool declares_hook(const char *declaration, const char *method) {
  char line[64];
  snprintf(line, sizeof line, "\nhook\t%s\n", method);
  return declaration && strstr(declaration, line);
}

bool declarations_site_has_hook(const char *method) {
  for (size_t i = 0; site_plugins[i].jar; i++)
    if (declares_hook(site_plugins[i].declaration, method)) return true;
  return false;
}

bool declarations_has_hook(const char *method) {
  return declares_hook(built_in_declaration, method) || declarations_site_has_hook(method);
}

const char *declarations_built_in_option(size_t place) {
  return place < built_in_count ? options[place].spank.name : NULL;
}

struct variable option_variable(const char *prefix, const char *option) {
  struct variable variable;
  snprintf(variable.name, sizeof variable.name, "%s%s", prefix, option);
  for (char *dash; (dash = strchr(variable.name, '-'));) *dash = '_';
  return variable;
}

/* Slurm hands a job's option to a step only if srun has registered it, but this variable passes. */
static void inherit(spank_t spank, struct declared_option *option) {
  struct variable variable = option_variable(EXPORTED OPTION_VARIABLE, option->spank.name);
  char *name = variable.name, in_step[LONGEST_VALUE + 1];
  if (spank_context() == S_CTX_LOCAL && getenv(name)) keep_value(option, getenv(name));
  if (spank_getenv(spank, name, in_step, sizeof in_step) == ESPANK_SUCCESS)
    keep_value(option, in_step);
}

void declarations_register_options(spank_t spank) {
  int command = this_command();
  for (size_t i = 0; i < option_count; i++) {
    /* Slurm logs a failure itself, and the other options still work. */
    if (is_offered(&options[i], command)) (void)spank_option_register(spank, &options[i].spank);
    if (!is_offered(&options[i], SRUN)) inherit(spank, &options[i]);
  }
}

size_t declarations_given_options(spank_t spank, const struct given_option **given) {
  static struct given_option list[MOST_OPTIONS];
  size_t count = 0;
  for (size_t i = 0; i < option_count; i++) {
    char *value = NULL;
    /* The prolog and epilog have no init, so no callback has run there. */
    if (spank_context() == S_CTX_JOB_SCRIPT &&
        spank_option_getopt(spank, &options[i].spank, &value) == ESPANK_SUCCESS)
      keep_value(&options[i], value);
    if (options[i].given)
      list[count++] = (struct given_option){options[i].spank.name, options[i].given};
  }
  *given = list;
  return count;
}
