/* A move between cpusets resets the CPU binding that Slurm gave a task. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct bindings;

/* NULL if memory has run out. */
struct bindings *bindings_save(const pid_t *pids, size_t count);
/* Also frees them. */
void bindings_restore(struct bindings *bindings);
