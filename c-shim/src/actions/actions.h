/* What the shim does to Slurm's processes on Java's word. */
#pragma once

#include <sched.h>
#include <slurm/spank.h>

#include "common/fault.h"
#include "link/wire.h"

/* In the process that runs the hook. Stops at the first action that fails, the job's fault. */
bool actions_run(spank_t spank, struct reader actions, struct fault *fault);

/* Room for the kernel's largest NR_CPUS, 8192. */
typedef cpu_set_t cpu_mask[8192 / CPU_SETSIZE];

/* A move between cpusets resets the CPU binding that Slurm gave a task. */
void bindings_save(const pid_t *pids, size_t count);
/* From any thread; only the first call counts. Gives the first task's pid, or 0 after that call. */
pid_t bindings_restore(void);

/*
 * In task_exit: says that the task ran out of memory, as task/cgroup would. srun, the step's record
 * and a batch job's state all follow from that task's status.
 */
bool exit_status_out_of_memory(spank_t spank, struct fault *fault);
/* In task_exit: whether Slurm had sent it SIGTERM or SIGKILL, as at scancel or a time limit. */
bool exit_status_was_stopped(spank_t spank);
/* In task_init, for that task alone: Slurm then sets its rlimits by the scaled memory. */
void step_memory_scale(spank_t spank, uint64_t times, uint64_t divided_by);

/* In init, on the thread that Slurm forks from. Both stay valid, and fill as tasks are forked. */
void task_epilog_watch(const pid_t *pids, const size_t *count);
/* What each epilog writes first: paths and values by turns. A folder that is missing is made. */
extern struct buffer task_epilog_writes;
