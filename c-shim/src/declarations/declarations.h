/* What the plugins declare in their jars, read without a JVM: their hooks and their options. */
#pragma once

#include <slurm/spank.h>
#include <stddef.h>

#include "common/fault.h"

struct given_option {
  const char *name;  /* without dashes */
  const char *value; /* empty if the option stood alone */
};

/*
 * Reads every Plugin= jar, given all of plugstack.conf's arguments. Only the
 * first call reads. What cannot be read is left out, as is a jar that root cannot trust: on a node,
 * Java reports both. Fails if a file hangs, and then knows no site plugin.
 */
bool declarations_load(int argc, char **argv, struct fault *fault);

/* Whether a site's plugin overrides this method of org.stepfence.api.Plugin, as "jobProlog". */
bool declarations_site_has_hook(const char *method);

/* The same, for the built-in plugin too. */
bool declarations_has_hook(const char *method);

/* The same, for a declaration that need not have been loaded. NULL has none. */
bool declares_hook(const char *declaration, const char *method);

/* How Slurm names an option's variable, and what sbatch and salloc put before one they export. */
#define OPTION_VARIABLE "_SLURM_SPANK_OPTION_stepfence_"
#define EXPORTED "SLURM_SPANK_"

struct variable {
  char name[256];
};

struct variable option_variable(const char *prefix, const char *option);

/* The name of each of the built-in plugin's options. NULL past the last. */
const char *declarations_built_in_option(size_t place);

/*
 * Call in init. srun, sbatch and salloc get the options that are meant for them, and reject bad
 * values. slurmstepd gets all, and leaves their values to Java.
 */
void declarations_register_options(spank_t spank);

/*
 * The options that the user gave, from init_post_opt on and in the prolog and epilog. The array
 * lasts until the next call.
 */
size_t declarations_given_options(spank_t spank, const struct given_option **options);
