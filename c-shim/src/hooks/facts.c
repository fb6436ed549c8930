#include "hooks/facts.h"

#include <dlfcn.h>
#include <unistd.h>

#include "common/job_files.h"
#include "common/system.h"
#include "site/actions.h"

/* LOG_LEVEL_DEBUG, from a header that Slurm does not install. */
#define SLURM_LOG_LEVEL_DEBUG 5

uint32_t item_u32(spank_t spank, spank_item_t item) {
  uint32_t value = 0;
  spank_get_item(spank, item, &value);
  return value;
}

static char *item_string(spank_t spank, spank_item_t item) {
  char *value = NULL;
  spank_get_item(spank, item, &value);
  return value;
}

/* The memory, the abstract cores, and their CPU ids unless Slurm's private mapping fails. */
static void put_share(struct buffer *facts, spank_t spank, spank_item_t memory_item,
                      spank_item_t cores_item) {
  int (*abs_to_mac)(char *, char **) = dlsym(RTLD_DEFAULT, "xcpuinfo_abs_to_mac");
  void (*xfree)(void *) = dlsym(RTLD_DEFAULT, "slurm_xfree");
  uint64_t mebibytes = 0;
  spank_get_item(spank, memory_item, &mebibytes);
  char *cores = item_string(spank, cores_item), *cpus = NULL;
  bool mapped = abs_to_mac && xfree && cores && abs_to_mac(cores, &cpus) == 0;
  put_number(facts, (int64_t)mebibytes);
  put_string(facts, cores);
  put_string(facts, mapped ? cpus : NULL);
  if (cpus && xfree) xfree(&cpus);
}

static void put_step(struct buffer *facts, spank_t spank) {
  static const spank_item_t items[] = {
      S_JOB_STEPID,           S_JOB_ARRAY_ID,         S_JOB_ARRAY_TASK_ID,
      S_SLURM_RESTART_COUNT,  S_JOB_NNODES,           S_JOB_NODEID,
      S_JOB_LOCAL_TASK_COUNT, S_JOB_TOTAL_TASK_COUNT, S_STEP_CPUS_PER_TASK};
  for (size_t i = 0; i < COUNT(items); i++) put_number(facts, item_u32(spank, items[i]));
  uint16_t cpu_count = 0;
  spank_get_item(spank, S_JOB_NCPUS, &cpu_count);
  put_number(facts, cpu_count);
  put_number(facts, getpid());
  put_number(facts, can_prepend_argv());

  gid_t *gids = NULL;
  int gid_count = 0;
  spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &gids, &gid_count);
  put_number(facts, gids ? gid_count : 0);
  for (int i = 0; gids && i < gid_count; i++) put_number(facts, gids[i]);
  put_share(facts, spank, S_JOB_ALLOC_MEM, S_JOB_ALLOC_CORES);
  put_share(facts, spank, S_STEP_ALLOC_MEM, S_STEP_ALLOC_CORES);
}

void put_facts(struct buffer *facts, spank_t spank, enum context context,
               const struct settings *settings) {
  int (*log_level)(void) = dlsym(RTLD_DEFAULT, "get_log_level");
  bool in_job = context == CONTEXT_REMOTE || context == CONTEXT_SCRIPT;
  put_number(facts, context);
  put_strings(facts, (const char *const *)settings->argv, (size_t)settings->argc);
  put_number(facts, log_level && log_level() >= SLURM_LOG_LEVEL_DEBUG);
  put_string(facts, item_string(spank, S_SLURM_VERSION));
  put_string(facts, item_string(spank, S_SLURM_VERSION_MAJOR));
  put_string(facts, item_string(spank, S_SLURM_VERSION_MINOR));
  put_string(facts, item_string(spank, S_SLURM_VERSION_MICRO));
  put_string(facts, node_name());
  put_number(facts, in_job ? item_u32(spank, S_JOB_ID) : 0);
  put_number(facts, in_job ? item_u32(spank, S_JOB_UID) : getuid());
  put_number(facts, in_job ? item_u32(spank, S_JOB_GID) : getgid());
  if (context == CONTEXT_REMOTE) put_step(facts, spank);
}
