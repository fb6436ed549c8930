/*
 * SPANK has no call for this, so it changes one int in Slurm's record of the task. Slurm's own code
 * says which: it is asked to read an item from a record of ours, in which one int is marked.
 */
#include "exit_status.h"

#include <signal.h>
#include <slurm/slurm.h>
#include <string.h>

/* The releases whose handle is known to be as below. */
#define KNOWN_HANDLE (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 6, 0))
#define MOST_INTS 256
#define MARK 0x01010001
#define NOT_FOUND (-1)

struct handle {
  int magic;
  void *plugin;
  int phase;
  void *job;
  int *task;
  void *stack;
};

static bool some_task_failed;

void exit_status_note(int status) { some_task_failed |= status != 0; }

static bool reads(spank_t spank, spank_item_t item, int expected) {
  int value;
  return spank_get_item(spank, item, &value) == ESPANK_SUCCESS && value == expected;
}

static int place_of(struct handle copy, spank_item_t item) {
  _Alignas(void *) int record[MOST_INTS];
  copy.task = record;
  for (int place = 0; place < MOST_INTS; place++) {
    memset(record, true, sizeof record); /* Wherever `exited` is, it is set. */
    record[place] = MARK;
    if (reads((spank_t)&copy, item, MARK)) return place;
  }
  return NOT_FOUND;
}

static bool mark_killed(spank_t spank) {
  struct handle copy;
  memcpy(&copy, spank, sizeof copy);
  int status = place_of(copy, S_TASK_EXIT_STATUS), pid = place_of(copy, S_TASK_PID);
  if (!copy.task || status == NOT_FOUND || pid == NOT_FOUND ||
      !reads(spank, S_TASK_PID, copy.task[pid]) || !reads(spank, S_TASK_EXIT_STATUS, 0) ||
      copy.task[status] != 0)
    return false;
  copy.task[status] = SIGKILL;
  if (reads(spank, S_TASK_EXIT_STATUS, SIGKILL)) return true;
  copy.task[status] = 0;
  return false;
}

bool exit_status_fail(spank_t spank, struct fault *fault) {
  return some_task_failed || (KNOWN_HANDLE && spank && mark_killed(spank)) ||
         job_fault(fault,
                   "cannot mark the step as failed: this Slurm keeps a task's status in an "
                   "unknown way; upgrade stepfence");
}
