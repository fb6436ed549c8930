/* What srun, sbatch and salloc leave in a job's environment for its steps, before any JVM runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "declarations/declarations.h"
#include "hooks/hooks.h"
#include "requests/requests.h"

/* Before the name of each of our options that a job was given, and did not inherit. */
#define GIVEN "STEPFENCE_GIVEN_"

static char **program_arguments;

/* glibc passes main's arguments to the constructors of a library. */
__attribute__((constructor)) static void note_arguments(UNUSED int argc, char **argv) {
  program_arguments = argv;
}

static bool srun_is_in_job(void) {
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
  snprintf(asked, sizeof asked, "%s %s", srun_is_in_job() ? "step" : "job", option);
  setenv(NOTE_SRUN, asked, 1);
}

static bool own_stderr_is_null(void) {
  struct stat output, null;
  return fstat(STDERR_FILENO, &output) == 0 && S_ISCHR(output.st_mode) &&
         stat("/dev/null", &null) == 0 && output.st_rdev == null.st_rdev;
}

/* The tasks' errors go to --error, or else to --output, or else to srun's own stderr. */
static void note_stderr(void) {
  /* The components of a heterogeneous step come one by one, and share the variables. */
  static bool has_reader;
  FREED char *file = slurm_option("error");
  if (!file) file = slurm_option("output");
  has_reader |= file ? strcmp(file, "/dev/null") != 0 : !own_stderr_is_null();
  if (has_reader)
    unsetenv(NOTE_NO_STDERR);
  else
    setenv(NOTE_NO_STDERR, "1", 1);
}

/* Slurm exports an option that stood alone as "(null)". */
static bool environment_gives(const char *option, const char *value) {
  const char *exported = getenv(option_variable(EXPORTED OPTION_VARIABLE, option).name);
  return exported && strcmp(strcmp(exported, "(null)") == 0 ? "" : exported, value) == 0;
}

void notes_drop_inherited(void) {
  if (spank_context() == S_CTX_LOCAL && srun_is_in_job()) return;
  const char *option;
  for (size_t i = 0; (option = declarations_built_in_option(i)); i++) {
    const char *given = getenv(option_variable(EXPORTED GIVEN, option).name);
    /* A value that the user has put into the variable stays. */
    bool inherited = given && environment_gives(option, given);
    if (inherited) unsetenv(option_variable(EXPORTED OPTION_VARIABLE, option).name);
    /* slurmstepd means to remove these from a task's environment, but misses some. */
    if (inherited || getenv("SLURM_STEP_ID"))
      unsetenv(option_variable(OPTION_VARIABLE, option).name);
    if (given) unsetenv(option_variable(EXPORTED GIVEN, option).name);
  }
}

static void note_given_options(spank_t spank) {
  const struct given_option *given;
  size_t count = declarations_given_options(spank, &given);
  for (size_t i = 0; i < count; i++) {
    if (strncmp(given[i].name, "fence-", strlen("fence-")) == 0 &&
        !environment_gives(given[i].name, given[i].value))
      spank_job_control_setenv(spank, option_variable(GIVEN, given[i].name).name, given[i].value,
                               1);
  }
}

/* A sized job's steps share its reservation as they would have shared its request. */
static void fit_into_reservation(void) {
  static const char *const options[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
  const char *note = getenv(NOTE_SIZED), *own = getenv("SLURM_JOB_ID");
  unsigned long job, asked, reserved;
  if (!note || !own || sscanf(note, NOTE_SIZED_FORMAT, &job, &asked, &reserved) != 3 ||
      job != strtoul(own, NULL, 10) || asked == 0)
    return;
  for (size_t i = 0; i < COUNT(options); i++) {
    FREED char *value = slurm_option(options[i]);
    char *unit, fitted[24];
    unsigned long mib = value ? strtoul(value, &unit, 10) : 0;
    if (mib == 0) continue;
    mib <<= *unit == 'G' ? 10 : *unit == 'T' ? 20 : *unit == 'P' ? 30 : 0;
    snprintf(fitted, sizeof fitted, "%lu", (mib * reserved + asked - 1) / asked);
    slurm_option_replace(options[i], fitted);
  }
}

void notes_leave(spank_t spank) {
  if (spank_context() == S_CTX_LOCAL) {
    note_request();
    note_stderr();
    fit_into_reservation();
    if (srun_is_in_job()) return;
  } else {
    note_given_options(spank);
  }
  /* A new job's own --mem-per-cpu, which the controller may divide. */
  FREED char *per_cpu = slurm_option("mem-per-cpu");
  setenv(NOTE_PER_CPU, per_cpu ? per_cpu : "none", 1);
}
