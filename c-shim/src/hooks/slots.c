#include "hooks/slots.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/system.h"

/* Only the pages that are touched take memory. */
static struct shared {
  atomic_uint state;
  atomic_flag refusal_told;
  atomic_llong first_rank;
  struct fault refusal;
  size_t length;
  unsigned char task_actions[LARGEST_MESSAGE];
} * shared;

bool slots_create(struct fault *fault) {
  /* Mapped in two steps, or slurmstepd_memlock_all would fill and lock all of it. */
  void *memory =
      mmap(NULL, sizeof *shared, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED || munlock(memory, sizeof *shared) != 0 ||
      mprotect(memory, sizeof *shared, PROT_READ | PROT_WRITE) != 0)
    return node_fault(fault, "cannot map shared memory: %s; check slurmd's address-space limit",
                      strerror(errno));
  shared = memory;
  shared->first_rank = -1;
  return true;
}

static bool is_open(void) { return shared && shared->state == LAUNCH_UNKNOWN; }

static void decide(enum launch_state state) {
  shared->state = state;
  syscall(SYS_futex, &shared->state, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void slots_fill(struct reader task_actions) {
  if (!is_open() || task_actions.left > sizeof shared->task_actions) return;
  if (task_actions.left) memcpy(shared->task_actions, task_actions.next, task_actions.left);
  shared->length = task_actions.left;
  decide(LAUNCH_RUN);
}

void slots_fail(const struct fault *fault) {
  if (!is_open()) return;
  shared->refusal = *fault;
  decide(fault->verdict == VERDICT_NODE_FAULT ? LAUNCH_NODE_FAULT : LAUNCH_REFUSED);
}

enum launch_state slots_await(int64_t deadline) {
  struct timespec until = timespec_of(deadline);
  while (is_open() && now_ms() < deadline)
    syscall(SYS_futex, &shared->state, FUTEX_WAIT_BITSET, LAUNCH_UNKNOWN, &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
  return shared ? (enum launch_state)shared->state : LAUNCH_UNKNOWN;
}

struct reader actions_of_task(struct reader all, int local_id, enum stage stage) {
  while (all.left && !all.failed) {
    int64_t id = get_number(&all), its_stage = get_number(&all);
    struct reader actions = get_blob(&all);
    if (id == local_id && its_stage == stage) return actions;
  }
  return (struct reader){0};
}

struct reader slots_actions(int local_id, enum stage stage) {
  size_t length = shared->length;
  struct reader all = {shared->task_actions, length, length > sizeof shared->task_actions};
  return actions_of_task(all, local_id, stage);
}

const char *slots_claim_refusal(void) {
  return atomic_flag_test_and_set(&shared->refusal_told) ? NULL : shared->refusal.text;
}

void slots_set_first_rank(int64_t rank) {
  if (shared) shared->first_rank = rank;
}

int64_t slots_first_rank(void) { return shared ? shared->first_rank : -1; }
