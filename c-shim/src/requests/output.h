/*
 * slurmstepd's text for the user. Slurm's log would wait for a full pipe with its lock held, and so
 * hold up signals and hooks; a thread of ours waits instead.
 */
#pragma once

/* Queues the lines for the step's stderr, and copies them to slurmd's log. Never blocks. */
void output_tell(const char *text);
/* The same, but not to the log. */
void output_print(const char *text);
/* Lets the queued lines go out first, unless the reader is behind. */
void output_await(void);
