#include "hooks/supplement.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"
#include "hooks/variables.h"
#include "requests/slurm_options.h"
#include "site/plugins.h"

/* srun passes on names that start with SLURM even under --export=NONE. */
#define NO_STDERR "SLURM_STEPFENCE_NO_STDERR"
#define SRUN_ASKED "SLURM_STEPFENCE_SRUN"
#define PER_CPU "SLURM_STEPFENCE_PER_CPU"
#define MOST_WORDS 16

static char **program_arguments;

/* glibc passes main's arguments to the constructors of a library. */
__attribute__((constructor)) static void note_arguments(int argc, char **argv) {
  (void)argc;
  program_arguments = argv;
}

bool supplement_srun_is_in_job(void) {
  bool in_job = getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID");
  for (char **word = program_arguments; word && *word; word++)
    in_job |= strncmp(*word, "--jobid", strlen("--jobid")) == 0;
  return in_job;
}

/*
 * Whether srun makes its own allocation, and the first word that looks like its memory option. The
 * step's memory does not show whether srun asked for it or inherited it.
 */
static void note_request(void) {
  static const char *const memory[] = {"--mem=", "--mem-p"};
  char option[64] = "";
  for (char **word = program_arguments; word && *word; word++) {
    if (!*option && (strcmp(*word, "--mem") == 0 || starts_with_any(*word, memory, COUNT(memory))))
      snprintf(option, sizeof option, "%s=%s", *word, word[1] ? word[1] : "");
  }
  char asked[80];
  snprintf(asked, sizeof asked, "%s %s", supplement_srun_is_in_job() ? "step" : "job", option);
  setenv(SRUN_ASKED, asked, 1);
}

void supplement_note_job(void) {
  char *given = slurm_option("mem-per-cpu");
  setenv(PER_CPU, given ? given : "none", 1);
  free(given);
}

static bool own_stderr_is_null(void) {
  struct stat output, null;
  return fstat(STDERR_FILENO, &output) == 0 && S_ISCHR(output.st_mode) &&
         stat("/dev/null", &null) == 0 && output.st_rdev == null.st_rdev;
}

/* The tasks' errors go to --error, or else to --output, or else to srun's own stderr. */
static bool discards_stderr(void) {
  char *file = slurm_option("error");
  if (!file) file = slurm_option("output");
  bool discards = file ? strcmp(file, "/dev/null") == 0 : own_stderr_is_null();
  free(file);
  return discards;
}

void supplement_note_srun(void) {
  /* The components of a heterogeneous step come one by one, and share the variables. */
  static bool has_reader;
  note_request();
  if (!supplement_srun_is_in_job()) supplement_note_job();
  has_reader |= !discards_stderr();
  if (has_reader)
    unsetenv(NO_STDERR);
  else
    setenv(NO_STDERR, "1", 1);
}

static size_t take_variables(struct buffer *strings, spank_t spank) {
  char **environment = NULL;
  spank_get_item(spank, S_JOB_ENV, &environment);
  size_t count = put_variables(strings, environment);
  spank_unsetenv(spank, NO_STDERR);
  spank_unsetenv(spank, SRUN_ASKED);
  spank_unsetenv(spank, PER_CPU);
  return count;
}

static size_t put_command(struct buffer *strings, spank_t spank) {
  char **argv = NULL, entry[sizeof "word=" + LONGEST_WORD];
  int argc = 0, count = 0;
  spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
  for (; argv && count < argc && count < MOST_WORDS; count++) {
    snprintf(entry, sizeof entry, "word=%s", argv[count]);
    put_string(strings, entry);
  }
  return (size_t)count;
}

void put_supplement(struct buffer *answer, spank_t spank) {
  struct buffer strings = {0};
  char entry[PATH_MAX + 32];
  snprintf(entry, sizeof entry, "revision=%d", PROTOCOL_REVISION);
  put_string(&strings, entry);
  size_t count = 1;
  uint32_t checksum;
  for (const char *jar; (jar = site_jar(count - 1, &checksum)); count++) {
    snprintf(entry, sizeof entry, "plugin=%u %s", checksum, jar);
    put_string(&strings, entry);
  }
  if (spank_remote(spank) == 1)
    count += take_variables(&strings, spank) + put_command(&strings, spank);
  snprintf(entry, sizeof entry, "pid=%d", getpid());
  put_string(&strings, entry);
  snprintf(entry, sizeof entry, "client=%s", slurm_client());
  put_string(&strings, entry);
  count += 2;
  put_number(answer, 0);
  put_string(answer, "");
  put_number(answer, (int64_t)count);
  put_all(answer, &strings);
  buffer_free(&strings);
}
