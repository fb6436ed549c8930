/* OPEN, with SPANK's items, and the names and values that follow it. See docs/shim.md. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "common/job_files.h"
#include "hooks/hooks.h"
#include "requests/requests.h"
#include "site/site.h"

/* LOG_LEVEL_DEBUG, from a header that Slurm does not install. */
#define SLURM_LOG_LEVEL_DEBUG 5

/* Java keeps the variables and the command's words for the step's life, and a user sets them. */
#define MOST_WORDS 16
#define LONGEST_WORD 1024
#define MOST_WHOLE_BYTES 65536

/* Each value is cut to a word. A test holds these names to those of Java's Supplement. */
static const char *const words[] = {
    "SLURMD_NODENAME=",         "SLURM_JOB_ACCOUNT=",         "SLURM_JOB_NAME=",
    "SLURM_JOB_NUM_NODES=",     "SLURM_JOB_PARTITION=",       "SLURM_MEM_PER_CPU=",
    "SLURM_MEM_PER_GPU=",       "SLURM_MEM_PER_NODE=",        "SLURM_RESTART_COUNT=",
    "SLURM_STEPFENCE_ELEMENT=", "SLURM_STEPFENCE_NO_STDERR=", "SLURM_STEPFENCE_PER_CPU=",
    "SLURM_STEPFENCE_SRUN=",    "SLURM_STEPFENCE_STATUS=",    "SLURM_STEPFENCE_SUMMARY=",
    "SLURM_STEP_NUM_TASKS="};

/* Whole or not at all, as a cut list names other nodes. A component's number ends the last three.
 */
static const char *const whole[] = {
    "SLURM_JOB_NODELIST=", "SLURM_STEP_NODELIST=", "SLURM_JOB_ID_HET_GROUP_",
    "SLURM_JOB_ID_PACK_GROUP_", "SLURM_JOB_NODELIST_PACK_GROUP_"};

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

static void put_facts(struct buffer *facts, spank_t spank, enum context context,
                      const struct settings *settings) {
  int (*log_level)(void) = dlsym(RTLD_DEFAULT, "get_log_level");
  bool in_job = context == CONTEXT_REMOTE || context == CONTEXT_SCRIPT;
  put_number(facts, context);
  put_number(facts, settings->argc);
  for (int i = 0; i < settings->argc; i++) put_string(facts, settings->argv[i]);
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

/* As in getenv, the first of two equal names counts. */
static void put_variables(struct buffer *strings, char **environment) {
  size_t room = MOST_WHOLE_BYTES;
  bool sent[COUNT(words)] = {0};
  for (char **entry = environment; entry && *entry; entry++) {
    if (strncmp(*entry, "SLURM", strlen("SLURM")) != 0) continue;
    for (size_t i = 0; i < COUNT(words); i++) {
      if (sent[i] || !starts_with_any(*entry, &words[i], 1)) continue;
      put_bytes(strings, *entry, strnlen(*entry, strlen(words[i]) + LONGEST_WORD));
      sent[i] = true;
    }
    if (!starts_with_any(*entry, whole, COUNT(whole)) || strlen(*entry) > room) continue;
    room -= strlen(*entry);
    put_string(strings, *entry);
  }
}

static void take_from_step(struct buffer *strings, spank_t spank) {
  char **environment = NULL, **argv = NULL;
  int argc = 0;
  spank_get_item(spank, S_JOB_ENV, &environment);
  put_variables(strings, environment);
  spank_unsetenv(spank, NOTE_NO_STDERR);
  spank_unsetenv(spank, NOTE_SRUN);
  spank_unsetenv(spank, NOTE_PER_CPU);
  spank_unsetenv(spank, NOTE_SIZED);
  spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
  for (int i = 0; argv && i < argc && i < MOST_WORDS; i++)
    put_format(strings, "word=%.*s", LONGEST_WORD, argv[i]);
}

bool hooks_connect(spank_t spank, enum context context, const struct settings *settings,
                   struct fault *fault) {
  BUFFER(facts);
  BUFFER(strings);
  put_facts(&facts, spank, context, settings);
  put_format(&strings, "revision=%d", PROTOCOL_REVISION);
  for (const struct site_plugin *plugin = site_plugins; plugin->jar; plugin++)
    put_format(&strings, "plugin=%u %s", plugin->checksum, plugin->jar);
  if (context == CONTEXT_REMOTE) take_from_step(&strings, spank);
  put_format(&strings, "pid=%d", getpid());
  put_format(&strings, "client=%s", slurm_client());
  struct buffer opening = {0};
  put_frame(&opening, MESSAGE_OPEN, &facts);
  put_answer(&opening, 0, NULL, &strings);
  return link_start(settings, context, opening, fault);
}
