/* Java's StepVariables has the same names, and a test holds both to them. */
#include "hooks/variables.h"

#include <string.h>

#include "common/system.h"

static const char *const words[] = {
    "SLURMD_NODENAME=",         "SLURM_JOB_ACCOUNT=",         "SLURM_JOB_NAME=",
    "SLURM_JOB_NUM_NODES=",     "SLURM_JOB_PARTITION=",       "SLURM_MEM_PER_CPU=",
    "SLURM_MEM_PER_GPU=",       "SLURM_MEM_PER_NODE=",        "SLURM_RESTART_COUNT=",
    "SLURM_STEPFENCE_ELEMENT=", "SLURM_STEPFENCE_NO_STDERR=", "SLURM_STEPFENCE_PER_CPU=",
    "SLURM_STEPFENCE_SRUN=",    "SLURM_STEPFENCE_STATUS=",    "SLURM_STEPFENCE_SUMMARY=",
    "SLURM_STEP_NUM_TASKS="};

/* A host list that was cut would name other nodes. A component's number follows the last three. */
static const char *const whole[] = {
    "SLURM_JOB_NODELIST=", "SLURM_STEP_NODELIST=", "SLURM_JOB_ID_HET_GROUP_",
    "SLURM_JOB_ID_PACK_GROUP_", "SLURM_JOB_NODELIST_PACK_GROUP_"};

/* As in getenv, the first of two equal names counts. */
static size_t put_word(struct buffer *strings, char **environment, const char *name) {
  for (char **entry = environment; *entry; entry++) {
    if (!starts_with_any(*entry, &name, 1)) continue;
    put_bytes(strings, *entry, strnlen(*entry, strlen(name) + LONGEST_WORD));
    return 1;
  }
  return 0;
}

size_t put_variables(struct buffer *strings, char **environment) {
  size_t count = 0, room = MOST_WHOLE_BYTES;
  if (!environment) return 0;
  for (size_t i = 0; i < COUNT(words); i++) count += put_word(strings, environment, words[i]);
  for (char **entry = environment; *entry; entry++) {
    if (!starts_with_any(*entry, whole, COUNT(whole)) || strlen(*entry) > room) continue;
    room -= strlen(*entry);
    put_string(strings, *entry);
    count++;
  }
  return count;
}
