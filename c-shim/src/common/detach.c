#include "common/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/job_cgroups.h"
#include "common/system.h"

bool take_descriptors(int input, int output) {
  /* The output moves out of the way first, since it may itself be descriptor 0. */
  int moved = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
  bool taken = moved >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
               fcntl(STDIN_FILENO, F_SETFD, 0) == 0 && dup2(moved, STDOUT_FILENO) >= 0 &&
               dup2(moved, STDERR_FILENO) >= 0;
  close_from(STDERR_FILENO + 1);
  return taken;
}

/* Slurm has threads, so nothing between the fork and the exec may allocate or lock. */
static _Noreturn void detach(const struct spawn *spawn, const struct cgroup_moves *exits) {
  if (!cgroup_moves_make(exits) || setsid() < 0 || !take_descriptors(spawn->input, spawn->output))
    _exit(errno);
  /* A second fork hides the process from Slurm's wait3 and from proctrack/linuxproc. */
  pid_t pid = vfork();
  if (pid != 0) _exit(pid < 0 ? errno : 0);
  execve(spawn->command[0], (char *const *)spawn->command, (char *const *)spawn->environment);
  _exit(errno);
}

static void leave_callers_settings(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  if (getuid() != 0) return;
  umask(022);
  if (chdir("/") != 0) _exit(errno);
}

int spawn_detached(const struct spawn *spawn) {
  struct cgroup_moves exits = {0};
  if (spawn->leave_job) cgroup_moves_out_of_job(&exits);
  pid_t pid = fork();
  if (pid == 0) {
    leave_callers_settings();
    detach(spawn, &exits);
  }
  int error = pid < 0 ? errno : 0, status = 0;
  /* Slurm may reap it first. A failure then shows as an input that closes. */
  while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return !error && WIFEXITED(status) ? WEXITSTATUS(status) : error;
}
