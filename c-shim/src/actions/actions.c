#include "actions/actions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/system.h"
#include "site/site.h"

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

static bool change_variable(spank_t spank, enum action action, struct reader *in,
                            struct fault *fault) {
  bool sets = action == ACTION_SET || action == ACTION_SET_CONTROL;
  const char *name = get_string(in), *value = sets ? get_string(in) : "";
  if (in->failed) return false;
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
  in->failed = true;
  return false;
}

/* An action that cannot be read leaves `in` failed, and need not set the fault. */
static bool run_one(spank_t spank, struct reader *in, struct fault *fault) {
  int64_t action = get_number(in);
  switch (action) {
    case ACTION_SET:
    case ACTION_UNSET:
    case ACTION_SET_CONTROL:
    case ACTION_UNSET_CONTROL:
      return change_variable(spank, (enum action)action, in, fault);
    case ACTION_RLIMIT:
      return set_rlimit(in, fault);
    case ACTION_PRINT:
      tell_lines(get_string(in));
      return true;
    case ACTION_OUT_OF_MEMORY:
      return exit_status_out_of_memory(spank, fault);
    case ACTION_TASK_EPILOG_WRITE:
      put_string(&task_epilog_writes, get_string(in));
      put_string(&task_epilog_writes, get_string(in));
      return true;
    default:
      return site_action_run(spank, action, in, fault);
  }
}

bool actions_run(spank_t spank, struct reader actions, struct fault *fault) {
  bool done = true;
  while (done && actions.left && !actions.failed) done = run_one(spank, &actions, fault);
  return actions.failed
             ? job_fault(fault,
                         "the JVM asked for an unknown action; ask an admin to reinstall stepfence")
             : done;
}
