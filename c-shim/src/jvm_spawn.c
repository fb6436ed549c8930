#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job_cgroups.h"
#include "jvm.h"

/* Slurm has threads, so nothing between the fork and the exec may allocate or lock. */
static _Noreturn void detach(char *const *command, int socket, int output,
                             const struct cgroup_exits *exits) {
  static char *const roots_environment[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8",
                                            "MALLOC_ARENA_MAX=1", NULL};
  if (!cgroup_exits_take(exits) || setsid() < 0 || !jvm_take_descriptors(socket, output))
    _exit(errno);
  /* A second fork hides the JVM from Slurm's wait3 and from proctrack/linuxproc. */
  pid_t pid = vfork();
  if (pid != 0) _exit(pid < 0 ? errno : 0);
  execve(command[0], command, getuid() == 0 ? roots_environment : environ);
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

bool jvm_spawn(const struct jvm *jvm, int socket, int output, bool leave_job, struct fault *fault) {
  char java[PATH_MAX + 16];
  snprintf(java, sizeof java, "%s/bin/java", jvm->home);
  if (access(java, X_OK) != 0)
    return node_fault(fault, "cannot run %s: %s; reinstall it, or set jvm= in plugstack.conf", java,
                      strerror(errno));
  const char *command[MOST_JVM_OPTIONS + 2] = {java};
  size_t count = 1;
  for (const char *const *option = jvm->options; *option; option++) command[count++] = *option;
  command[count] = JVM_MAIN_CLASS;

  struct cgroup_exits exits = {0};
  if (leave_job) cgroup_exits_find(&exits);
  pid_t pid = fork();
  if (pid == 0) {
    leave_callers_settings();
    detach((char *const *)command, socket, output, &exits);
  }
  int error = pid < 0 ? errno : 0, status = 0;
  /* Slurm may reap it first. A failure then shows as a socket that closes. */
  while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  if (!error && WIFEXITED(status)) error = WEXITSTATUS(status);
  return !error ||
         job_fault(fault, "cannot start a process for the JVM: %s; try again", strerror(error));
}
