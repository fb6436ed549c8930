/* The forms that Slurm's client calls take in each release. */
#pragma once

#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if SINCE(25, 11)
#define STEP_ID(job, step) \
  ((slurm_step_id_t){.job_id = (job), .step_id = (step), .step_het_comp = NO_VAL})
#define STEP(job, step) &STEP_ID(job, step)
#define JOB_TO_COMPLETE(job) STEP(job, NO_VAL)
#define STEPS_SINCE_EVER(job, step) STEP(job, step)
#define ID_OF(record) ((record)->step_id.job_id)
#else
#define STEP(job, step) (job), (step)
#define JOB_TO_COMPLETE(job) (job)
#define STEPS_SINCE_EVER(job, step) 0, STEP(job, step)
#define ID_OF(record) ((record)->job_id)
#endif

#if SINCE(26, 5)
#define JOB(job) STEP_ID(job, NO_VAL)
#else
#define JOB(job) (job)
#endif

#if SINCE(23, 11)
#define SIGKILL_WITH_NO_FLAGS SIGKILL, 0
#else
#define SIGKILL_WITH_NO_FLAGS SIGKILL
#endif

/* The status of a task or job that ran out of memory, from a header that Slurm does not install. */
#define SIG_OOM 253

/* NULL, or Slurm's words for the failure. */
static inline const char *outcome(int code) {
  return code == SLURM_SUCCESS ? NULL : slurm_strerror(code == SLURM_ERROR ? errno : code);
}

/* The node's place in a host list, or -1. */
static inline int place_among(const char *nodes, const char *node) {
  void *list = slurm_hostlist_create(nodes);
  if (!list) return -1;
  int place = slurm_hostlist_find(list, node);
  slurm_hostlist_destroy(list);
  return place;
}
