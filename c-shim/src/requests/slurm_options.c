#include "requests/slurm_options.h"

#include <dlfcn.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <string.h>

const char *slurm_client(void) {
  if (spank_context() != S_CTX_ALLOCATOR) return spank_context() == S_CTX_LOCAL ? "srun" : "";
  return dlsym(RTLD_DEFAULT, "sbopt")   ? "sbatch"
         : dlsym(RTLD_DEFAULT, "saopt") ? "salloc"
                                        : "scrontab";
}

/* These are the calls behind Slurm's cli_filter plugins. */
char *slurm_option(const char *name) {
  bool (*is_set)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_isset");
  char *(*get)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_get");
  void (*xfree)(void *) = dlsym(RTLD_DEFAULT, "slurm_xfree");
  void *options = dlsym(RTLD_DEFAULT, "opt");
  if (!is_set || !get || !xfree || !options) return NULL;
  /* Reading another command's option can crash. Slurm never marks the script as set. */
  bool readable =
      strcmp(name, "argv") == 0 ? strcmp(slurm_client(), "sbatch") == 0 : is_set(options, name);
  char *value = readable ? get(options, name) : NULL, *copy = value ? strdup(value) : NULL;
  xfree(&value);
  return copy;
}
