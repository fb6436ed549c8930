/* The calls that may block. Each gives NULL or the cause of a failure, and appends any answer. */
#pragma once

#include "link/wire.h"

#define MOST_COMPONENTS 128
/* For a process that cannot tell which run of a requeued job it belongs to. */
#define ANY_RUN (-1)

/* From the name service: the id of a name or, without one, the name of an id; "" if it has none. */
const char *look_up(bool is_user, const char *name, uint32_t id, struct buffer *strings);

/*
 * The fields that docs/shim.md lists. This node's CPUs are 0 unless `with_cpus`, since they cost
 * the controller far more. It is asked once for each job, run and node.
 */
const char *job_record_get(uint32_t job_id, int64_t run, bool with_cpus, struct buffer *strings);
/* The usable CPUs on this node and on all, or none if the job no longer runs. */
const char *job_record_usable_cpus(uint32_t job_id, struct buffer *strings);
/* The job's state as it is now, with its flags; its count of restarts; and its AdminComment. */
const char *job_record_state(uint32_t job_id, struct buffer *strings);

struct components {
  /* The leader first. A job that is not heterogeneous is its own only component. */
  uint32_t ids[MOST_COMPONENTS];
  size_t count;
  uint32_t cpus;
};

const char *job_record_components(uint32_t job_id, struct components *components);

/* The SLURM_PROCID of the first task of this node's component. */
const char *controller_first_rank(uint32_t job_id, uint32_t step_id, struct buffer *strings);

/* Each reaches all components of a heterogeneous job, and just one element of an array. */
enum ending { KILL_STEP, CANCEL_JOB, END_JOB_OUT_OF_MEMORY };
const char *controller_end(enum ending how, uint32_t job_id, uint32_t step_id);

const char *controller_set_admin_comment(uint32_t job_id, const char *text);
/* To the batch output, or to the terminal of salloc or srun. */
const char *controller_notify_job(uint32_t job_id, const char *text);
/* To a Unix socket on one node, through its slurmd and not the controller. */
const char *slurmd_forward(const char *node, const char *socket, const char *text);
