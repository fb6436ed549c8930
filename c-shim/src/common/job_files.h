/* What the shim keeps for a job, in STATE_DIR/NODE/shim/JOB.KIND, until the job is over. */
#pragma once

#include "link/wire.h"

#define JOB_FILE_RECORD "record"
#define JOB_FILE_REFUSAL "refusal"

/* Slurm's name for this node, or "" outside slurmstepd. */
const char *node_name(void);

/* As open(2). With O_CREAT it makes the folders too. */
int job_file_open(uint32_t job_id, const char *kind, int flags);
/* The contents, which fail to read if they are of another version. The caller frees `storage`. */
struct reader job_file_read(int fd, void **storage);
bool job_file_write(int fd, const struct buffer *contents);
void job_files_remove(uint32_t job_id);
