/* The names and values that follow OPEN. docs/shim.md describes it. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

#include "link/wire.h"

/* Appends the body of an ANSWER that nobody asked for. */
void put_supplement(struct buffer *answer, spank_t spank);

/* Whether srun starts a step in a job, and no job of its own. */
bool supplement_srun_is_in_job(void);

/* In srun, after its options: lets the step know if its errors end in /dev/null. */
void supplement_note_srun(void);

/* After a new job's options: lets it know its own --mem-per-cpu, which the controller may divide.
 */
void supplement_note_job(void);
