#include "common/job_cgroups.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/system.h"

#define MOUNT "/sys/fs/cgroup"

/* v2: SCOPE/JOB/step_S/slurm, whatever JOB is called. Every slurmstepd starts in SCOPE/system. */
static bool cut_to_scope(char *path) {
  char *step = strstr(path, "/step_");
  char *leaf = step ? strchr(step + 1, '/') : NULL;
  if (!leaf || strcmp(leaf, "/slurm") != 0) return false;
  *step = '\0';
  char *job = strrchr(path, '/');
  if (job) *job = '\0';
  return job;
}

/* v1: BASE/slurm/uid_U/job_J[/step_S], where slurm may carry the node's name. */
static bool cut_to_base(char *path) {
  char *user = strstr(path, "/uid_");
  if (!user || !strstr(user, "/job_")) return false;
  *user = '\0';
  char *slurm = strrchr(path, '/');
  if (slurm) *slurm = '\0';
  return slurm;
}

/* Leaves the path in `line`, and gives the controllers; NULL if there is nothing to add. */
static const char *split(const struct cgroup_moves *moves, char **line) {
  (*line)[strcspn(*line, "\n")] = '\0';
  strsep(line, ":");
  const char *controllers = strsep(line, ":");
  return *line && moves->count < MOST_HIERARCHIES ? controllers : NULL;
}

static void add(struct cgroup_moves *moves, const char *controllers, const char *path,
                const char *leaf) {
  snprintf(moves->files[moves->count++], sizeof *moves->files, MOUNT "%s%s%s%s/cgroup.procs",
           *controllers ? "/" : "", controllers, path, leaf);
}

void cgroup_moves_add_exit(struct cgroup_moves *exits, char *line) {
  const char *controllers = split(exits, &line);
  if (!controllers) return;
  bool unified = !*controllers;
  if (!(unified ? cut_to_scope(line) : cut_to_base(line))) return;
  exits->unified |= unified;
  add(exits, controllers, line, unified ? "/system" : "");
}

static void add_if_in_step(struct cgroup_moves *moves, char *line) {
  const char *controllers = split(moves, &line);
  if (controllers && strstr(line, "/step_")) add(moves, controllers, line, "");
}

static void read_cgroups(struct cgroup_moves *moves, pid_t pid,
                         void (*take)(struct cgroup_moves *, char *)) {
  char line[1024];
  snprintf(line, sizeof line, "/proc/%d/cgroup", pid);
  FILE *file = fopen(line, "re");
  if (!file) return;
  while (fgets(line, sizeof line, file)) take(moves, line);
  fclose(file);
}

void cgroup_moves_out_of_job(struct cgroup_moves *exits) {
  read_cgroups(exits, getpid(), cgroup_moves_add_exit);
}

void cgroup_moves_to_task(struct cgroup_moves *moves, pid_t task) {
  read_cgroups(moves, task, add_if_in_step);
}

bool cgroup_moves_make(const struct cgroup_moves *moves) {
  for (size_t i = 0; i < moves->count; i++)
    if (!write_text(moves->files[i], "0")) return false;
  return true;
}
