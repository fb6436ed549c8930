#include "common/job_cgroups.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/system.h"

/*
 * The step's or the user's part of a path in a job, or NULL. The way out ends one folder before it.
 * v2: SCOPE/JOB/step_S/slurm, whatever JOB is called. Every slurmstepd starts in SCOPE/system.
 * v1: BASE/slurm/uid_U/job_J[/step_S], where slurm may carry the node's name.
 */
static char *find_landmark(char *path, bool unified) {
  char *at = strstr(path, unified ? "/step_" : "/uid_");
  if (at && unified) return strcmp(strchrnul(at + 1, '/'), "/slurm") == 0 ? at : NULL;
  return at && strstr(at, "/job_") ? at : NULL;
}

/* Leaves the path in `line`, or NULL, and gives the controllers. */
static const char *split(char **line) {
  (*line)[strcspn(*line, "\n")] = '\0';
  strsep(line, ":");
  return strsep(line, ":");
}

static bool add(struct buffer *moves, const char *controllers, const char *path, const char *leaf) {
  put_format(moves, "/sys/fs/cgroup%s%s%s%s/cgroup.procs", *controllers ? "/" : "", controllers,
             path, leaf);
  return !*controllers;
}

bool cgroup_moves_add_exit(struct buffer *moves, char *line) {
  const char *controllers = split(&line);
  char *landmark = line ? find_landmark(line, !*controllers) : NULL;
  char *end = landmark ? memrchr(line, '/', (size_t)(landmark - line)) : NULL;
  if (end) *end = '\0';
  return end && add(moves, controllers, line, *controllers ? "" : "/system");
}

static bool add_if_in_step(struct buffer *moves, char *line) {
  const char *controllers = split(&line);
  return line && strstr(line, "/step_") && add(moves, controllers, line, "");
}

static bool read_cgroups(struct buffer *moves, pid_t pid, bool (*take)(struct buffer *, char *)) {
  char line[1024];
  snprintf(line, sizeof line, "/proc/%d/cgroup", pid);
  FILE *file = fopen(line, "re");
  bool unified = false;
  while (file && fgets(line, sizeof line, file)) unified |= take(moves, line);
  if (file) fclose(file);
  return unified;
}

bool cgroup_moves_out_of_job(struct buffer *moves) {
  return read_cgroups(moves, getpid(), cgroup_moves_add_exit);
}

void cgroup_moves_to_task(struct buffer *moves, pid_t task) {
  read_cgroups(moves, task, add_if_in_step);
}

bool cgroup_moves_make(const struct buffer *moves) {
  struct reader each = reader_of(moves);
  while (each.left)
    if (!write_text(get_string(&each), "0")) return false;
  return !each.failed;
}
