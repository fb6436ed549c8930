#include "hooks/own_options.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "declarations/declarations.h"

/* sbatch and salloc put this before the name of each job control variable that they export. */
#define EXPORTED "SLURM_SPANK_"
#define SLURMS "_SLURM_SPANK_OPTION_stepfence_"
#define NOTE "STEPFENCE_GIVEN_"

struct name {
  char text[160];
};

static struct name variable(const char *prefix, const char *option) {
  struct name name;
  snprintf(name.text, sizeof name.text, "%s%s", prefix, option);
  for (char *dash; (dash = strchr(name.text, '-'));) *dash = '_';
  return name;
}

/* Slurm exports an option that stood alone as "(null)". */
static bool environment_gives(const char *option, const char *value) {
  const char *exported = getenv(variable(EXPORTED SLURMS, option).text);
  return exported && strcmp(strcmp(exported, "(null)") == 0 ? "" : exported, value) == 0;
}

void own_options_drop_inherited(void) {
  const char *option;
  for (size_t i = 0; (option = declarations_built_in_option(i)); i++) {
    const char *given = getenv(variable(EXPORTED NOTE, option).text);
    /* A value that the user has put into the variable stays. */
    bool inherited = given && environment_gives(option, given);
    if (inherited) unsetenv(variable(EXPORTED SLURMS, option).text);
    /* slurmstepd means to remove these from a task's environment, but misses some. */
    if (inherited || getenv("SLURM_STEP_ID")) unsetenv(variable(SLURMS, option).text);
    unsetenv(variable(EXPORTED NOTE, option).text);
  }
}

void own_options_note(spank_t spank) {
  const struct given_option *given;
  size_t count = declarations_given_options(spank, &given);
  for (size_t i = 0; i < count; i++) {
    if (strncmp(given[i].name, "fence-", strlen("fence-")) == 0 &&
        !environment_gives(given[i].name, given[i].value))
      spank_job_control_setenv(spank, variable(NOTE, given[i].name).text, given[i].value, 1);
  }
}
