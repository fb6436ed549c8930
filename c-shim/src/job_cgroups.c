#include "job_cgroups.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

void cgroup_exits_add(struct cgroup_exits *exits, char *line) {
  line[strcspn(line, "\n")] = '\0';
  strsep(&line, ":");
  const char *controllers = strsep(&line, ":");
  if (!line || exits->count == MOST_HIERARCHIES) return;
  bool unified = !*controllers;
  if (!(unified ? cut_to_scope(line) : cut_to_base(line))) return;
  exits->unified |= unified;
  snprintf(exits->files[exits->count++], sizeof *exits->files, MOUNT "%s%s%s%s/cgroup.procs",
           unified ? "" : "/", controllers, line, unified ? "/system" : "");
}

void cgroup_exits_find(struct cgroup_exits *exits) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return;
  char line[1024];
  while (fgets(line, sizeof line, file)) cgroup_exits_add(exits, line);
  fclose(file);
}

bool cgroup_exits_take(const struct cgroup_exits *exits) {
  for (size_t i = 0; i < exits->count; i++) {
    int fd = open(exits->files[i], O_WRONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool moved = write(fd, "0", 1) == 1;
    close(fd);
    if (!moved) return false;
  }
  return true;
}
