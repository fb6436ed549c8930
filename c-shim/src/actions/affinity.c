#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "actions/actions.h"
#include "common/system.h"

static struct bindings {
  size_t count;
  struct {
    pid_t pid;
    cpu_mask mask;
  } tasks[];
} * _Atomic bindings;

void bindings_save(const pid_t *pids, size_t count) {
  struct bindings *saved = calloc(1, sizeof *saved + count * sizeof *saved->tasks);
  for (size_t i = 0; saved && i < count; i++) {
    saved->tasks[saved->count].pid = pids[i];
    if (sched_getaffinity(pids[i], sizeof(cpu_mask), saved->tasks[saved->count].mask) == 0)
      saved->count++;
  }
  bindings = saved;
}

pid_t bindings_restore(void) {
  FREED struct bindings *saved = atomic_exchange(&bindings, NULL);
  for (size_t i = 0; saved && i < saved->count; i++) {
    cpu_mask now;
    /* The kernel keeps the part that lies in the new cpuset, and refuses if none does. */
    if (sched_getaffinity(saved->tasks[i].pid, sizeof now, now) == 0 &&
        memcmp(now, saved->tasks[i].mask, sizeof now) != 0)
      sched_setaffinity(saved->tasks[i].pid, sizeof now, saved->tasks[i].mask);
  }
  return saved && saved->count ? saved->tasks[0].pid : 0;
}
