#include "actions/task_epilog.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"

static pthread_t slurms_thread;
static const pid_t *tasks;
static const size_t *task_count;
static struct buffer writes;

/* What another plugin forks before then is no task epilog. */
static bool some_task_was_reaped(void) {
  for (size_t i = 0; i < *task_count; i++)
    if (kill(tasks[i], 0) != 0 && errno == ESRCH) return true;
  return false;
}

static void write_file(const char *path, const char *value) {
  char folder[PATH_MAX];
  const char *name = strrchr(path, '/');
  if (!name || name - path >= PATH_MAX) return;
  memcpy(folder, path, (size_t)(name - path));
  folder[name - path] = '\0';
  if (mkdir(folder, 0755) == 0) chmod(folder, 0755);
  /* The epilog runs whatever comes of it, as it would without us. */
  write_text(path, value);
}

/* Still root here. Slurm has threads, so nothing may allocate or lock. */
static void in_child(void) {
  if (!writes.length || !pthread_equal(pthread_self(), slurms_thread) || !some_task_was_reaped())
    return;
  for (struct reader each = reader_of(&writes); each.left && !each.failed;) {
    const char *path = get_string(&each);
    write_file(path, get_string(&each));
  }
  task_epilog_stop();
}

void task_epilog_watch(const pid_t *pids, const size_t *count) {
  slurms_thread = pthread_self();
  tasks = pids;
  task_count = count;
  pthread_atfork(NULL, NULL, in_child);
}

void task_epilog_add_write(const char *path, const char *value) {
  put_string(&writes, path);
  put_string(&writes, value);
}

void task_epilog_stop(void) { writes.length = 0; }
