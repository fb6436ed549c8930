/* The two processes that must be no children of Slurm's: a JVM, and the shell that sweeps. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/job_cgroups.h"
#include "common/system.h"
#include "jvm/jvm.h"

/* Slurm has threads, so nothing between the fork and the exec may allocate or lock. */
static _Noreturn void detach(const char **command, const char **environment) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  if (getuid() == 0) umask(022);
  if (setsid() < 0 || (getuid() == 0 && chdir("/") != 0)) _exit(errno);
  /* A second fork hides the process from Slurm's wait3 and from proctrack/linuxproc. */
  pid_t pid = vfork();
  if (pid != 0) _exit(pid < 0 ? errno : 0);
  execve(command[0], (char **)command, (char **)environment);
  _exit(errno);
}

/* Gives errno. */
static int spawn(const char **command, const char **environment, int input, int output,
                 bool leave_job) {
  BUFFER(exits);
  if (leave_job) cgroup_moves_out_of_job(&exits);
  pid_t pid = fork();
  if (pid < 0) return errno;
  if (pid == 0 && !(cgroup_moves_make(&exits) && take_descriptors(input, output))) _exit(errno);
  if (pid == 0) detach(command, environment);
  int status = 0;
  /* Slurm may reap it first. A failure then shows as an input that closes. */
  (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

bool jvm_spawn(const struct jvm *jvm, int socket, int output, bool leave_job, struct fault *fault) {
  static const char *roots[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8",
                                "MALLOC_ARENA_MAX=1", NULL};
  /* These are meant for the user's own Java programs, and can clash with our JVM's options. */
  static const char *const clashing[] = {"JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_"};
  char java[PATH_MAX + 16];
  snprintf(java, sizeof java, "%s/bin/java", jvm->home);
  if (access(java, X_OK) != 0)
    return node_fault(fault, "cannot run %s: %s; reinstall it, or set jvm= in plugstack.conf", java,
                      strerror(errno));
  const char *command[MOST_JVM_OPTIONS + 2] = {java};
  size_t count = 1;
  for (const char *const *option = jvm->options; *option; option++) command[count++] = *option;
  command[count] = JVM_MAIN_CLASS;

  BUFFER(kept);
  for (char **entry = getuid() == 0 ? NULL : environ; entry && *entry; entry++)
    if (!starts_with_any(*entry, clashing, COUNT(clashing))) put_string(&kept, *entry);
  struct reader each = reader_of(&kept);
  FREED const char **users = getuid() == 0 ? NULL : get_strings(&each, SIZE_MAX);
  int error = spawn(command, users ? users : roots, socket, output, leave_job);
  return !error ||
         job_fault(fault, "cannot start a process for the JVM: %s; try again", strerror(error));
}

/* The shell reads the other end, which closes when this process ends. */
static atomic_int lifeline = -1;

void sweep_after_start(void) {
  static const char *command[] = {STEPFENCE_HOME "/bin/sweep-after-step", NULL};
  if (lifeline >= 0) return;
  int ends[2] = {-1, -1};
  CLOSED int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  /* slurmd's environment says where slurm.conf and squeue are. */
  int error = nowhere < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0
                  ? errno
                  : spawn(command, (const char **)environ, ends[1], nowhere, true);
  close_variable(&ends[1]);
  lifeline = ends[0];
  if (error)
    slurm_info("stepfence: cannot start %s: %s; if slurmstepd dies, run 'stepfence sweep'",
               command[0], strerror(error));
}

void sweep_after_dismiss(void) {
  if (lifeline >= 0) send(lifeline, "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}
