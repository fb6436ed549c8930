/* Acts on a job through Slurm. */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>

#include "common/job_files.h"
#include "requests/answers.h"
#include "requests/slurm_calls.h"

/* Adds the step's tasks in one job that come before this node's. True if this node is in it. */
static bool add_earlier_tasks(const job_step_info_response_msg_t *steps, uint32_t job_id,
                              uint32_t step_id, uint32_t *tasks) {
  uint64_t here = UINT64_MAX;
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t i = 0; i < steps->job_step_count; i++) {
      const job_step_info_t *part = &steps->job_steps[i];
      if (part->step_id.job_id != job_id || part->step_id.step_id != step_id) continue;
      if (pass == 0 && place_among(part->nodes, node_name()) >= 0)
        here = part->step_id.step_het_comp;
      if (pass == 1 && part->step_id.step_het_comp < here) *tasks += part->num_tasks;
    }
  }
  return here != UINT64_MAX;
}

/* The components of a job draw their step ids from one counter, and a step's never share a node. */
const char *controller_first_rank(uint32_t job_id, uint32_t step_id, struct buffer *strings) {
  struct components jobs;
  const char *error = job_record_components(job_id, &jobs);
  uint32_t rank = 0;
  for (size_t i = 0; !error && i < jobs.count; i++) {
    job_step_info_response_msg_t *steps = NULL;
    /* Asking for the one step would fail in a component that does not have it. */
    error = outcome(slurm_get_job_steps(STEPS_SINCE_EVER(jobs.ids[i], NO_VAL), &steps, SHOW_ALL));
    bool reached = !error && add_earlier_tasks(steps, jobs.ids[i], step_id, &rank);
    slurm_free_job_step_info_response_msg(steps);
    if (reached) put_decimal(strings, rank);
    if (reached) return NULL;
  }
  return error ? error : "the controller does not know the step";
}

/* What was to end has ended by itself. */
static const char *ending(int code) {
  bool gone =
      code == SLURM_ERROR && (errno == ESLURM_ALREADY_DONE || errno == ESLURM_INVALID_JOB_ID);
  return gone ? NULL : outcome(code);
}

const char *controller_end(enum ending how, uint32_t job_id, uint32_t step_id) {
  struct components jobs;
  const char *error = job_record_components(job_id, &jobs);
  if (error) return error;
  if (how == END_JOB_OUT_OF_MEMORY)
    return ending(slurm_complete_job(JOB_TO_COMPLETE(jobs.ids[0]), SIG_OOM));
  /* slurm_kill_job takes the id of an array's last element for the whole array. */
  if (how == CANCEL_JOB)
    return ending(jobs.count > 1
                      ? slurm_kill_job(JOB(jobs.ids[0]), SIGKILL, 0)
                      : slurm_kill_job_step(STEP(job_id, NO_VAL), SIGKILL_WITH_NO_FLAGS));
#if SINCE(25, 11)
  /* Asked to kill a step of the leader, the controller cancels the whole job. So ask the nodes. */
  if (jobs.count > 1) {
    for (size_t i = 0; i < jobs.count; i++) {
      const char *its = ending(slurm_signal_job_step(STEP(jobs.ids[i], step_id), SIGKILL));
      if (its) error = its;
    }
    return error;
  }
#endif
  /* Only from the leader does it spread to the other components. */
  return ending(slurm_kill_job_step(STEP(jobs.ids[0], step_id), SIGKILL_WITH_NO_FLAGS));
}

const char *controller_set_admin_comment(uint32_t job_id, const char *text) {
  job_desc_msg_t change;
  slurm_init_job_desc_msg(&change);
  ID_OF(&change) = job_id;
  change.admin_comment = (char *)text;
  return outcome(slurm_update_job(&change));
}

const char *controller_notify_job(uint32_t job_id, const char *text) {
  return outcome(slurm_notify_job(JOB(job_id), (char *)text));
}

const char *slurmd_forward(const char *node, const char *socket, const char *text) {
  int (*forward)(const char **, const char *, uint32_t, const char *) =
      dlsym(RTLD_DEFAULT, "slurm_forward_data");
  if (!forward) return "Slurm lacks the call";
  int code = forward(&node, socket, (uint32_t)strlen(text), text);
  /* Java looks for these words, which Slurm would give in the locale that a JVM has set. */
  return code == ENOENT ? "No such file or directory" : outcome(code);
}
