#include "controller.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "job_files.h"
#include "job_record.h"
#include "slurm_calls.h"

/* A step's part in one component of its job, or one component of a heterogeneous step. */
struct parts {
  struct {
    uint32_t job_id, tasks;
    uint64_t order;
    bool is_here;
  } part[MOST_COMPONENTS];
  size_t count;
};

/* The components of a job number their steps apart, so another step may have the same id. */
static bool belongs(const job_step_info_t *candidate, uint32_t job_id, struct whole_step step) {
  if (candidate->step_id.job_id != job_id || candidate->step_id.step_id != step.step_id)
    return false;
  char *node = first_among(candidate->nodes);
  bool inside = job_id == step.job_id || (node && place_among(step.het_nodes, node) >= 0);
  free(node);
  return inside;
}

static const char *find_parts(struct whole_step step, struct parts *parts) {
  struct components jobs = {{step.job_id}, 1, 0};
  const char *error = *step.het_nodes ? job_record_components(step.job_id, &jobs) : NULL;
  parts->count = 0;
  for (size_t i = 0; !error && i < jobs.count; i++) {
    job_step_info_response_msg_t *found = NULL;
    /* Asking for the one step would fail in a component that does not have it. */
    error = outcome(slurm_get_job_steps(STEPS_SINCE_EVER(jobs.ids[i], NO_VAL), &found, SHOW_ALL));
    for (uint32_t j = 0; !error && j < found->job_step_count; j++) {
      const job_step_info_t *part = &found->job_steps[j];
      if (!belongs(part, jobs.ids[i], step) || parts->count == MOST_COMPONENTS) continue;
      parts->part[parts->count].job_id = jobs.ids[i];
      parts->part[parts->count].tasks = part->num_tasks;
      parts->part[parts->count].order = (uint64_t)i << 32 | part->step_id.step_het_comp;
      parts->part[parts->count++].is_here = place_among(part->nodes, node_name()) >= 0;
    }
    slurm_free_job_step_info_response_msg(found);
  }
  return error;
}

const char *controller_first_rank(struct whole_step step, uint32_t *rank) {
  struct parts parts;
  const char *error = find_parts(step, &parts);
  for (size_t here = 0; !error && here < parts.count; here++) {
    if (!parts.part[here].is_here) continue;
    *rank = 0;
    for (size_t i = 0; i < parts.count; i++)
      if (parts.part[i].order < parts.part[here].order) *rank += parts.part[i].tasks;
    return NULL;
  }
  return error ? error : "the controller does not know the step";
}

/* What was to end has ended by itself. */
static const char *ending(int code) {
  bool gone =
      code == SLURM_ERROR && (errno == ESLURM_ALREADY_DONE || errno == ESLURM_INVALID_JOB_ID);
  return gone ? NULL : outcome(code);
}

const char *controller_kill_step(struct whole_step step) {
  if (!*step.het_nodes)
    return ending(slurm_kill_job_step(STEP(step.job_id, step.step_id), SIGKILL_WITH_NO_FLAGS));
  /* For a leader, that call would kill the step with this id in every component. */
  struct parts parts;
  const char *error = find_parts(step, &parts);
  for (size_t i = 0; i < parts.count; i++) {
    const char *failure =
        ending(slurm_signal_job_step(STEP(parts.part[i].job_id, step.step_id), SIGKILL));
    if (failure) error = failure;
  }
  return error;
}

const char *controller_cancel_job(uint32_t job_id) {
  struct components jobs;
  const char *error = job_record_components(job_id, &jobs);
  if (error) return error;
  /* slurm_kill_job takes the id of an array's last element for the whole array. */
  return ending(jobs.count > 1 ? slurm_kill_job(JOB(jobs.ids[0]), SIGKILL, 0)
                               : slurm_kill_job_step(STEP(job_id, NO_VAL), SIGKILL_WITH_NO_FLAGS));
}

const char *controller_end_job_out_of_memory(uint32_t job_id) {
  struct components jobs;
  const char *error = job_record_components(job_id, &jobs);
  return error ? error : ending(slurm_complete_job(JOB_TO_COMPLETE(jobs.ids[0]), SIG_OOM));
}

const char *controller_notify_job(uint32_t job_id, const char *text) {
  return outcome(slurm_notify_job(JOB(job_id), (char *)text));
}

const char *slurmd_forward(const char *nodes, const char *socket, const char *text) {
  int (*forward)(char **, const char *, uint32_t, const char *) =
      dlsym(RTLD_DEFAULT, "slurm_forward_data");
  char *node = first_among(nodes);
  const char *error = !forward ? "Slurm lacks the call"
                      : !node  ? "no node is named"
                               : outcome(forward(&node, socket, (uint32_t)strlen(text), text));
  free(node);
  return error;
}
