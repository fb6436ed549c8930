/*
 * SPANK has no calls for these, so they go to Slurm's records. Slurm's own code says where an item
 * is: it is asked to read the item from a record of ours, in which one number is marked.
 */
#include <string.h>

#include "actions/actions.h"
#include "requests/slurm_calls.h"

/* The releases whose handle is known to be as below. */
#define KNOWN_HANDLE (!SINCE(26, 6))
#define MOST_INTS 256
#define MARK 0x01010001
#define NOT_FOUND (-1)

struct handle {
  int magic;
  void *plugin;
  int phase;
  uint64_t *job;
  int *task;
  void *stack;
};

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

/* The status in Slurm's record of the task, or NULL if it is not where it seems to be. */
static int *find_status(spank_t spank) {
  struct handle copy;
  if (!KNOWN_HANDLE || !spank) return NULL;
  memcpy(&copy, spank, sizeof copy);
  int status = place_of(copy, S_TASK_EXIT_STATUS), pid = place_of(copy, S_TASK_PID);
  bool found = copy.task && status > 0 && pid != NOT_FOUND &&
               reads(spank, S_TASK_PID, copy.task[pid]) &&
               reads(spank, S_TASK_EXIT_STATUS, copy.task[status]);
  return found ? &copy.task[status] : NULL;
}

bool exit_status_was_stopped(spank_t spank) {
  const int *status = find_status(spank);
  /* Before it lie four flags: killed_by_cmd, aborted, esent and exited. */
  const unsigned char *flags = status ? (const unsigned char *)(status - 1) : NULL;
  return flags && flags[0] == true && flags[3] == true;
}

bool exit_status_out_of_memory(spank_t spank, struct fault *fault) {
  int *status = find_status(spank), before = status ? *status : 0;
  if (status) *status = SIG_OOM;
  if (status && reads(spank, S_TASK_EXIT_STATUS, SIG_OOM)) return true;
  if (status) *status = before;
  return job_fault(fault,
                   "cannot mark the step as out of memory: this Slurm keeps a task's status in an "
                   "unknown way; upgrade stepfence");
}

void step_memory_scale(spank_t spank, uint64_t times, uint64_t divided_by) {
  struct handle copy;
  uint64_t mib = 0, seen = 0, record[MOST_INTS] = {0};
  if (!KNOWN_HANDLE || spank_get_item(spank, S_STEP_ALLOC_MEM, &mib) != ESPANK_SUCCESS) return;
  memcpy(&copy, spank, sizeof copy);
  uint64_t *step = copy.job;
  copy.job = record;
  for (int place = 0; place < MOST_INTS && seen != MARK; record[place++] = 0) {
    record[place] = MARK;
    spank_get_item((spank_t)&copy, S_STEP_ALLOC_MEM, &seen);
    if (seen == MARK && step[place] == mib) step[place] = mib * times / divided_by;
  }
}
