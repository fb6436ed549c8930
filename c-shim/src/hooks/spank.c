/* The symbols that Slurm looks for. They only route each hook by its context. */
#include <slurm/slurm.h>
#include <slurm/spank.h>

#include "hooks/contexts.h"
#include "site/job_hooks.h"
#include "site/node.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

SPANK_PLUGIN(stepfence, 1)

int slurm_spank_init(spank_t spank, int argc, char **argv) {
  if (spank_context() == S_CTX_SLURMD) return node_slurmd_init(spank, argc, argv);
  return spank_remote(spank) ? step_init(spank, argc, argv) : client_init(spank, argc, argv);
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv) {
  return spank_remote(spank) ? step_init_post_opt(spank) : client_init_post_opt(spank, argc, argv);
}

int slurm_spank_local_user_init(spank_t spank, int argc, char **argv) {
  return client_local_user_init(spank, argc, argv);
}

int slurm_spank_user_init(spank_t spank, int argc, char **argv) { return step_user_init(spank); }

int slurm_spank_task_init_privileged(spank_t spank, int argc, char **argv) {
  return task_init_privileged(spank);
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv) {
  return step_task_post_fork(spank);
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv) { return task_init(spank); }

int slurm_spank_task_exit(spank_t spank, int argc, char **argv) { return step_task_exit(spank); }

int slurm_spank_exit(spank_t spank, int argc, char **argv) {
  return spank_remote(spank) ? step_exit(spank) : client_exit(spank, argc, argv);
}

int slurm_spank_slurmd_exit(spank_t spank, int argc, char **argv) {
  return node_slurmd_exit(spank, argc, argv);
}

/* Slurm finds hooks with dlsym, which gives what an indirect function's resolver returns. */
static spank_f *resolve_job_prolog(void) {
  return job_hook_is_exported(JOB_PROLOG) ? node_job_prolog : NULL;
}

static spank_f *resolve_job_epilog(void) {
  return job_hook_is_exported(JOB_EPILOG) ? node_job_epilog : NULL;
}

spank_f slurm_spank_job_prolog __attribute__((ifunc("resolve_job_prolog")));
spank_f slurm_spank_job_epilog __attribute__((ifunc("resolve_job_epilog")));
