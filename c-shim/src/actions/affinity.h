/* Tasks' CPU bindings. A move between cpusets resets the one that Slurm gave a task. */
#pragma once

#include <sched.h>
#include <sys/types.h>

/* Room for the kernel's largest NR_CPUS, 8192. */
typedef cpu_set_t cpu_mask[8192 / CPU_SETSIZE];

void bindings_save(const pid_t *pids, size_t count);

/* From any thread; only the first call counts. Gives the first task's pid, or 0 after that call. */
pid_t bindings_restore(void);
