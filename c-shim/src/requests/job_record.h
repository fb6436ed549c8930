/* The controller's record of a job. Each call may block, and gives NULL or the cause of a failure.
 */
#pragma once

#include "link/wire.h"

#define MOST_COMPONENTS 128
/* For a process that cannot tell which run of a requeued job it belongs to. */
#define ANY_RUN (-1)

/*
 * Appends the fields that docs/shim.md lists. This node's CPUs are 0 unless `with_cpus`,
 * since they cost the controller far more. It is asked once for each job, run and node.
 */
const char *job_record_get(uint32_t job_id, int64_t run, bool with_cpus, struct buffer *strings);

/* Appends the usable CPUs on this node and on all, or none if the job no longer runs. */
const char *job_record_usable_cpus(uint32_t job_id, struct buffer *strings);

/* Appends the job's state as it is now, with its flags. */
const char *job_record_state(uint32_t job_id, struct buffer *strings);

struct components {
  /* The leader first. A job that is not heterogeneous is its own only component. */
  uint32_t ids[MOST_COMPONENTS];
  size_t count;
  uint32_t cpus;
};

const char *job_record_components(uint32_t job_id, struct components *components);
