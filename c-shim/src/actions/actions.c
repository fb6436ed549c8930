#include "actions/actions.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actions/affinity.h"
#include "actions/exit_status.h"
#include "actions/mounts.h"
#include "actions/task_epilog.h"
#include "common/system.h"

#define UNLIMITED (-1)
#define RESOURCE(name) \
  { #name, RLIMIT_##name }

/* By name, since the numbers differ between architectures. */
static const struct {
  const char *name;
  int number;
} resources[] = {RESOURCE(AS),     RESOURCE(CORE),   RESOURCE(CPU),        RESOURCE(DATA),
                 RESOURCE(FSIZE),  RESOURCE(LOCKS),  RESOURCE(MEMLOCK),    RESOURCE(MSGQUEUE),
                 RESOURCE(NICE),   RESOURCE(NOFILE), RESOURCE(NPROC),      RESOURCE(RSS),
                 RESOURCE(RTPRIO), RESOURCE(RTTIME), RESOURCE(SIGPENDING), RESOURCE(STACK)};

typedef spank_err_t prepend_function(spank_t, int, const char *[]);

static prepend_function *find_prepend(void) {
  return dlsym(RTLD_DEFAULT, "spank_prepend_task_argv");
}

bool can_prepend_argv(void) { return find_prepend(); }

static int oom_score_adj = -1;

void actions_prepare_task(void) {
  oom_score_adj = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
}

static bool malformed(struct fault *fault) {
  return job_fault(fault,
                   "the JVM asked for an unknown action; ask an admin to reinstall stepfence");
}

static bool change_variable(spank_t spank, enum action action, struct reader *in,
                            struct fault *fault) {
  bool sets = action == ACTION_SET || action == ACTION_SET_CONTROL;
  const char *name = get_string(in), *value = sets ? get_string(in) : "";
  if (in->failed) return malformed(fault);
  spank_err_t error;
  if (action == ACTION_SET_CONTROL || action == ACTION_UNSET_CONTROL)
    error = sets ? spank_job_control_setenv(spank, name, value, 1)
                 : spank_job_control_unsetenv(spank, name);
  else if (spank_remote(spank) == 1)
    error = sets ? spank_setenv(spank, name, value, 1) : spank_unsetenv(spank, name);
  else
    error = (sets ? setenv(name, value, 1) : unsetenv(name)) == 0 ? ESPANK_SUCCESS : ESPANK_ERROR;
  return error == ESPANK_SUCCESS || job_fault(fault, "cannot %s a variable for a plugin: %s",
                                              sets ? "set" : "unset", spank_strerror(error));
}

static bool set_priority(struct reader *in, struct fault *fault) {
  int nice = (int)get_number(in);
  if (in->failed) return malformed(fault);
  return setpriority(PRIO_PROCESS, 0, nice) == 0 ||
         job_fault(fault, "cannot set the nice value to %d: %s", nice, strerror(errno));
}

static rlim_t get_limit(struct reader *in) {
  int64_t limit = get_number(in);
  return limit == UNLIMITED ? RLIM_INFINITY : (rlim_t)limit;
}

static bool set_rlimit(struct reader *in, struct fault *fault) {
  const char *name = get_string(in);
  struct rlimit limit;
  limit.rlim_cur = get_limit(in);
  limit.rlim_max = get_limit(in);
  for (size_t i = 0; i < COUNT(resources) && !in->failed; i++)
    if (strcmp(name, resources[i].name) == 0)
      return setrlimit(resources[i].number, &limit) == 0 ||
             job_fault(fault, "cannot set RLIMIT_%s to %" PRId64 " (hard %" PRId64 "): %s", name,
                       (int64_t)limit.rlim_cur, (int64_t)limit.rlim_max, strerror(errno));
  return malformed(fault);
}

static bool prepend_argv(spank_t spank, struct reader *in, struct fault *fault) {
  prepend_function *prepend = find_prepend();
  int64_t count = get_number(in);
  if (!prepend || count < 0 || (uint64_t)count > in->left) return malformed(fault);
  const char **words = calloc((size_t)count + 1, sizeof *words);
  if (!words) return job_fault(fault, "cannot prepend to the command: out of memory");
  for (int64_t i = 0; i < count; i++) words[i] = get_string(in);
  spank_err_t error = in->failed ? ESPANK_BAD_ARG : prepend(spank, (int)count, words);
  free(words);
  return error == ESPANK_SUCCESS ||
         job_fault(fault, "cannot prepend to the command: %s", spank_strerror(error));
}

static bool add_task_epilog_write(struct reader *in, struct fault *fault) {
  const char *path = get_string(in), *value = get_string(in);
  if (in->failed) return malformed(fault);
  task_epilog_add_write(path, value);
  return true;
}

static bool add_mount(enum action action, struct reader *in, struct fault *fault) {
  const char *what = get_string(in), *target = get_string(in);
  if (in->failed) return malformed(fault);
  return (action == ACTION_TMPFS ? mounts_tmpfs : mounts_bind)(what, target, fault);
}

/* Java words the message, and the system's own words end it. */
static bool change_task(enum action action, struct reader *in, struct fault *fault) {
  const char *purpose = get_string(in);
  bool changed;
  if (action == ACTION_DIRECTORY) {
    changed = chdir(get_string(in)) == 0;
  } else if (action == ACTION_AFFINITY) {
    changed = affinity_set(in);
  } else if (action == ACTION_SCHEDULER) {
    int policy = (int)get_number(in);
    changed = sched_setscheduler(0, policy, &(struct sched_param){(int)get_number(in)}) == 0;
  } else {
    const char *score = get_string(in);
    changed = write(oom_score_adj, score, strlen(score)) > 0;
  }
  if (in->failed) return malformed(fault);
  return changed || job_fault(fault, "%s (%s)", purpose, strerror(errno));
}

static bool run_one(spank_t spank, struct reader *in, struct fault *fault) {
  int64_t action = get_number(in);
  switch (action) {
    case ACTION_SET:
    case ACTION_UNSET:
    case ACTION_SET_CONTROL:
    case ACTION_UNSET_CONTROL:
      return change_variable(spank, (enum action)action, in, fault);
    case ACTION_PRIORITY:
      return set_priority(in, fault);
    case ACTION_RLIMIT:
      return set_rlimit(in, fault);
    case ACTION_PREPEND_ARGV:
      return prepend_argv(spank, in, fault);
    case ACTION_PRINT:
      tell_lines(get_string(in));
      return !in->failed || malformed(fault);
    case ACTION_OUT_OF_MEMORY:
      return exit_status_out_of_memory(spank, fault);
    case ACTION_TASK_EPILOG_WRITE:
      return add_task_epilog_write(in, fault);
    case ACTION_BIND_MOUNT:
    case ACTION_TMPFS:
      return add_mount((enum action)action, in, fault);
    case ACTION_DIRECTORY:
    case ACTION_AFFINITY:
    case ACTION_SCHEDULER:
    case ACTION_OOM_SCORE_ADJ:
      return change_task((enum action)action, in, fault);
    default:
      return malformed(fault);
  }
}

bool actions_run(spank_t spank, struct reader actions, struct fault *fault) {
  while (actions.left)
    if (!run_one(spank, &actions, fault)) return false;
  return true;
}
