#include "slurm_options.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* These are the calls behind Slurm's cli_filter plugins. */
char *slurm_option(const char *name) {
  bool (*is_set)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_isset");
  char *(*get)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_get");
  void (*xfree)(void *) = dlsym(RTLD_DEFAULT, "slurm_xfree");
  void *options = dlsym(RTLD_DEFAULT, "opt");
  if (!is_set || !get || !xfree || !options) return NULL;
  /* Reading another command's option can crash. Slurm never marks the script as set. */
  bool readable =
      strcmp(name, "argv") == 0 ? dlsym(RTLD_DEFAULT, "sbopt") != NULL : is_set(options, name);
  char *value = readable ? get(options, name) : NULL, *copy = value ? strdup(value) : NULL;
  xfree(&value);
  return copy;
}
