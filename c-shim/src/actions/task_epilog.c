/* Slurm forks a task's epilog from slurmstepd and calls no hook, so this acts in the fork. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "actions/actions.h"
#include "common/system.h"

static pthread_t slurms_thread;
static const pid_t *tasks;
static const size_t *task_count;
struct buffer task_epilog_writes;

/* What another plugin forks before then is no task epilog. */
static bool some_task_was_reaped(void) {
  for (size_t i = 0; i < *task_count; i++)
    if (kill(tasks[i], 0) != 0 && errno == ESRCH) return true;
  return false;
}

/* Still root here. Slurm has threads, so nothing may allocate or lock. */
static void in_child(void) {
  struct reader each = reader_of(&task_epilog_writes);
  if (!each.left || !pthread_equal(pthread_self(), slurms_thread) || !some_task_was_reaped())
    return;
  while (each.left && !each.failed) {
    const char *path = get_string(&each), *folder = dirname(strndupa(path, PATH_MAX));
    if (mkdir(folder, 0755) == 0) chmod(folder, 0755);
    /* The epilog runs whatever comes of it, as it would without us. */
    write_text(path, get_string(&each));
  }
  task_epilog_writes.length = 0;
}

void task_epilog_watch(const pid_t *pids, const size_t *count) {
  slurms_thread = pthread_self();
  tasks = pids;
  task_count = count;
  pthread_atfork(NULL, NULL, in_child);
}
