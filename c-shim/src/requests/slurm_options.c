/* What the user asked of Slurm, as Slurm itself has read it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "requests/requests.h"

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

void slurm_option_replace(const char *name, const char *value) {
  int (*set)(void *, const char *, const char *, bool) = dlsym(RTLD_DEFAULT, "slurm_option_set");
  if (set) set(dlsym(RTLD_DEFAULT, "opt"), name, value, false);
}

uint32_t slurm_restart_count(spank_t spank) {
  char count[16] = "";
  spank_getenv(spank, "SLURM_RESTART_COUNT", count, sizeof count);
  return (uint32_t)strtoul(count, NULL, 10);
}
