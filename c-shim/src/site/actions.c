/* The actions that only a site's plugin asks for. */
#include "actions/actions.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/system.h"
#include "site/site.h"

typedef spank_err_t prepend_function(spank_t, int, const char *[]);

static prepend_function *find_prepend(void) {
  return dlsym(RTLD_DEFAULT, "spank_prepend_task_argv");
}

bool can_prepend_argv(void) { return find_prepend(); }

static int oom_score_adj = -1;

void site_actions_prepare_task(void) {
  oom_score_adj = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
}

static bool set_priority(struct reader *in, struct fault *fault) {
  int nice = (int)get_number(in);
  if (in->failed) return false;
  return setpriority(PRIO_PROCESS, 0, nice) == 0 ||
         job_fault(fault, "cannot set the nice value to %d: %s", nice, strerror(errno));
}

static bool prepend_argv(spank_t spank, struct reader *in, struct fault *fault) {
  prepend_function *prepend = find_prepend();
  int64_t count = get_number(in);
  FREED const char **words = get_strings(in, (size_t)count);
  if (!words) return job_fault(fault, "cannot prepend to the command: out of memory");
  int found = 0;
  while (words[found]) found++;
  in->failed |= !prepend || found != count;
  spank_err_t error = in->failed ? ESPANK_BAD_ARG : prepend(spank, found, words);
  return error == ESPANK_SUCCESS ||
         job_fault(fault, "cannot prepend to the command: %s", spank_strerror(error));
}

static bool set_affinity(struct reader *cpus) {
  cpu_mask mask = {0};
  for (int64_t left = get_number(cpus); left > 0 && !cpus->failed; left--)
    CPU_SET_S((size_t)get_number(cpus), sizeof mask, mask);
  return !cpus->failed && sched_setaffinity(0, sizeof mask, mask) == 0;
}

/* Java words the message, and the system's own words end it. */
static bool change_task(enum action action, struct reader *in, struct fault *fault) {
  const char *purpose = get_string(in);
  if (in->failed) return false;
  bool changed;
  if (action == ACTION_DIRECTORY) {
    changed = chdir(get_string(in)) == 0;
  } else if (action == ACTION_AFFINITY) {
    changed = set_affinity(in);
  } else if (action == ACTION_SCHEDULER) {
    int policy = (int)get_number(in);
    changed = sched_setscheduler(0, policy, &(struct sched_param){(int)get_number(in)}) == 0;
  } else {
    const char *score = get_string(in);
    changed = write(oom_score_adj, score, strlen(score)) > 0;
  }
  return changed || job_fault(fault, "%s (%s)", purpose, strerror(errno));
}

bool site_action_run(spank_t spank, int64_t action, struct reader *in, struct fault *fault) {
  switch (action) {
    case ACTION_PRIORITY:
      return set_priority(in, fault);
    case ACTION_PREPEND_ARGV:
      return prepend_argv(spank, in, fault);
    case ACTION_BIND_MOUNT:
    case ACTION_TMPFS: {
      const char *what = get_string(in), *target = get_string(in);
      return !in->failed && mounts_add(action == ACTION_TMPFS, what, target, fault);
    }
    case ACTION_DIRECTORY:
    case ACTION_AFFINITY:
    case ACTION_SCHEDULER:
    case ACTION_OOM_SCORE_ADJ:
      return change_task((enum action)action, in, fault);
    default:
      in->failed = true;
      return false;
  }
}
