/* Where the rest of the shim calls on what only a site's plugins need. */
#pragma once

#include <slurm/spank.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "common/settings.h"
#include "link/wire.h"

/* Each plugin that could be read, with its declaration's CRC-32. Ends with one that has no jar. */
extern const struct site_plugin {
  char *jar, *declaration;
  uint32_t checksum;
} * site_plugins;

/* Once in a process. Fails if a file hangs, and then knows no plugin. */
bool site_plugins_read(int argc, char **argv, struct fault *fault);
/* Whether the config that was last scanned has thousands of lines. */
extern atomic_bool config_is_large;

/* `in` is at what follows the action's number, and is left failed if that cannot be read. */
bool site_action_run(spank_t spank, int64_t action, struct reader *in, struct fault *fault);
/* In a task that is still root. Once it is the user, its files in /proc are closed to it. */
void site_actions_prepare_task(void);
bool can_prepend_argv(void);
/* Binds `what`, or mounts a tmpfs with it as the options, in a namespace of the task's own. */
bool mounts_add(bool is_tmpfs, const char *what, const char *target, struct fault *fault);

/* A plugin's command, run as the job's user in the first task's cgroups. */
struct helper {
  uid_t uid;
  /* The primary one first. */
  const gid_t *gids;
  size_t gid_count;
  const char **command, **environment;
  /* 0 for as long as slurmstepd lives. */
  int64_t time_ms;
};

/* In user_init, when slurmstepd is in the step's working folder. */
void helper_note_folder(void);
/* While the task is fenced and has not yet run, so that its user has had no say. */
void helper_note_task(pid_t task);
/* Blocks until it has ended, and appends its wait status, or -1 if it was late, and its output. */
const char *helper_run(const struct helper *helper, struct buffer *strings);

spank_f node_slurmd_init, node_job_prolog, node_job_epilog;
/* In a step: false if a plugin has refused its job in the prolog. */
bool node_prolog_passed(uint32_t job_id, struct fault *fault);

/* In slurmd's init. Unless the declarations were read, it exports both job hooks. */
void job_hooks_follow_config(int argc, char **argv, bool declared);
/* In slurmstepd's init. Does nothing unless a site's plugin has a job hook. */
void job_hooks_step_started(void);
