/* A SPANK plugin that holds slurmstepd just before stepfence gets the hook named by its argument:
 * it makes /lab/held and waits for /lab/go. It needs no header of Slurm's but -DSLURM_VERSION. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const char plugin_name[] = "gate";
const char plugin_type[] = "spank";
const unsigned plugin_version = SLURM_VERSION;

int spank_remote(void *spank);

static int hold(void *spank, const char *hook, const char *wanted) {
  if (!spank_remote(spank) || strcmp(hook, wanted) != 0) return 0;
  close(creat("/lab/held", 0644));
  for (int polls = 0; polls < 6000 && access("/lab/go", F_OK) != 0; polls++) usleep(20000);
  return 0;
}

#define GATE(hook)                                             \
  int slurm_spank_##hook(void *spank, int argc, char **argv) { \
    return argc == 1 ? hold(spank, #hook, argv[0]) : -1;       \
  }

GATE(init)
GATE(init_post_opt)
GATE(user_init)
GATE(task_post_fork)
GATE(task_exit)
GATE(exit)
