/* A plain SPANK plugin that writes down every item in every hook, as Recorder.java does. */
#include <slurm/spank.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What SPANK_PLUGIN defines, but for the cluster's Slurm: items keep their numbers in all. */
const char plugin_name[] = "recorder";
const char plugin_type[] = "spank";
const unsigned int plugin_version = CLUSTER_SLURM_VERSION;

#define NO_VALUE 0xfffffffe
#define EXTERN_STEP 0xfffffffc

static FILE *out;

static uint32_t u32(spank_t spank, spank_item_t item) {
  uint32_t value = NO_VALUE;
  spank_get_item(spank, item, &value);
  return value;
}

static void number(spank_t spank, const char *name, spank_item_t item) {
  fprintf(out, " %s=%u", name, u32(spank, item));
}

static void text(spank_t spank, const char *name, spank_item_t item) {
  char *value = "unavailable";
  spank_get_item(spank, item, &value);
  fprintf(out, " %s=%s", name, value);
}

static void memory(spank_t spank, const char *name, spank_item_t item) {
  uint64_t value = NO_VALUE;
  spank_get_item(spank, item, &value);
  fprintf(out, " %s=%llu", name, (unsigned long long)value);
}

static void mapped(spank_t spank, const char *name, spank_item_t item, uint32_t from) {
  uint32_t value = NO_VALUE;
  spank_get_item(spank, item, from, &value);
  fprintf(out, " %s=%u", name, value);
}

static void words(const char *name, char **values, int count) {
  fprintf(out, " %s=", name);
  for (int i = 0; i < count; i++) {
    for (const unsigned char *at = (const unsigned char *)values[i]; *at; at++) {
      fprintf(out, *at > ' ' && *at <= '~' ? "%c" : "%%%02x", *at);
    }
    fputc(',', out);
  }
}

static void command(spank_t spank) {
  static const char *const special[] = {"interactive", "batch", "extern"};
  uint32_t step = u32(spank, S_JOB_STEPID);
  number(spank, "job", S_JOB_ID);
  if (step >= EXTERN_STEP - 2 && step <= EXTERN_STEP) {
    fprintf(out, " step=%s", special[step - (EXTERN_STEP - 2)]);
  } else {
    fprintf(out, " step=%u", step);
  }
  number(spank, "nodes", S_JOB_NNODES);
  number(spank, "tasks", S_JOB_TOTAL_TASK_COUNT);
  int argc = 0;
  char **argv = NULL;
  spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
  words("argv", argv, argc);
}

static void step_items(spank_t spank) {
  command(spank);
  number(spank, "node", S_JOB_NODEID);
  number(spank, "local-tasks", S_JOB_LOCAL_TASK_COUNT);
  uint16_t cpus = 0;
  spank_get_item(spank, S_JOB_NCPUS, &cpus);
  fprintf(out, " cpus=%u", cpus);
  number(spank, "cpus-per-task", S_STEP_CPUS_PER_TASK);
  text(spank, "job-cores", S_JOB_ALLOC_CORES);
  text(spank, "step-cores", S_STEP_ALLOC_CORES);
  memory(spank, "job-mem", S_JOB_ALLOC_MEM);
  memory(spank, "step-mem", S_STEP_ALLOC_MEM);
  number(spank, "restarts", S_SLURM_RESTART_COUNT);
  if (u32(spank, S_JOB_ARRAY_TASK_ID) != NO_VALUE && u32(spank, S_JOB_ARRAY_ID) != 0) {
    fprintf(out, " array=%u_%u", u32(spank, S_JOB_ARRAY_ID), u32(spank, S_JOB_ARRAY_TASK_ID));
  }
  gid_t *gids = NULL;
  int count = 0;
  spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &gids, &count);
  fputs(" gids=", out);
  for (int i = 0; i < count; i++) {
    fprintf(out, "%u,", gids[i]);
  }
}

static void begin(spank_t spank, const char *hook) {
  static const char *const contexts[] = {[S_CTX_LOCAL] = "local",
                                         [S_CTX_ALLOCATOR] = "allocator",
                                         [S_CTX_REMOTE] = "remote",
                                         [S_CTX_SLURMD] = "slurmd",
                                         [S_CTX_JOB_SCRIPT] = "job_script"};
  static char line[1 << 16]; /* One write for each line, since many processes append. */
  spank_context_t context = spank_context();
  out = fopen("/var/tmp/recorded-by-c", "ae");
  if (!out) {
    abort();
  }
  setvbuf(out, line, _IOFBF, sizeof line);
  fprintf(out, "%s %s", contexts[context], hook);
  text(spank, "version", S_SLURM_VERSION);
  text(spank, "major", S_SLURM_VERSION_MAJOR);
  text(spank, "minor", S_SLURM_VERSION_MINOR);
  text(spank, "micro", S_SLURM_VERSION_MICRO);
  if (context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR) {
    fprintf(out, " uid=%u gid=%u", getuid(), getgid()); /* The items need a job. */
  } else if (context != S_CTX_SLURMD) {
    number(spank, "uid", S_JOB_UID);
    number(spank, "gid", S_JOB_GID);
  }
  if (context == S_CTX_JOB_SCRIPT) {
    number(spank, "job", S_JOB_ID);
  } else if (context == S_CTX_REMOTE) {
    step_items(spank);
  }
}

static int end(void) {
  fputc('\n', out);
  return fclose(out);
}

static void task(spank_t spank, uint32_t pid) {
  number(spank, "task", S_TASK_ID);
  number(spank, "rank", S_TASK_GLOBAL_ID);
  fprintf(out, " pid=%u", pid);
  mapped(spank, "to-global", S_JOB_LOCAL_TO_GLOBAL_ID, u32(spank, S_TASK_ID));
  mapped(spank, "to-local", S_JOB_GLOBAL_TO_LOCAL_ID, u32(spank, S_TASK_GLOBAL_ID));
}

static void environment(spank_t spank) {
  char **variables = NULL;
  int count = 0;
  spank_get_item(spank, S_JOB_ENV, &variables);
  while (variables && variables[count]) {
    count++;
  }
  words("env", variables, count);
}

static void task_end(spank_t spank) {
  task(spank, u32(spank, S_TASK_PID));
  number(spank, "status", S_TASK_EXIT_STATUS);
  mapped(spank, "pid-to-global", S_JOB_PID_TO_GLOBAL_ID, u32(spank, S_TASK_PID));
  mapped(spank, "pid-to-local", S_JOB_PID_TO_LOCAL_ID, u32(spank, S_TASK_PID));
}

#define HOOK(name, more)                                         \
  int slurm_spank_##name(spank_t spank, int argc, char **argv) { \
    (void)argc, (void)argv;                                      \
    begin(spank, #name);                                         \
    more;                                                        \
    return end();                                                \
  }

HOOK(init, if (spank_remote(spank)) environment(spank))
HOOK(init_post_opt, )
HOOK(local_user_init, command(spank))
HOOK(job_prolog, )
HOOK(user_init, )
/* Inside the task, Slurm has not noted its pid. */
HOOK(task_init_privileged, task(spank, (uint32_t)getpid()))
HOOK(task_init, task(spank, (uint32_t)getpid()))
HOOK(task_post_fork,
     if (u32(spank, S_JOB_STEPID) != EXTERN_STEP) task(spank, u32(spank, S_TASK_PID)))
HOOK(task_exit, task_end(spank))
HOOK(exit, )
HOOK(job_epilog, )
HOOK(slurmd_exit, )
