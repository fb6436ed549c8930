/* slurmstepd reaps every child, so a process in between waits for the helper and reports on it. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actions/actions.h"
#include "common/job_cgroups.h"
#include "common/system.h"
#include "site/site.h"

#define MOST_OUTPUT (1u << 16)
#define LATE (-1)
#define PARENT_GONE SIGRTMAX

static struct buffer cgroups;
static char folder[PATH_MAX];
static cpu_mask cpus;
static atomic_bool knows_task;

/* Slurm has threads, so all that allocates is done before the fork. */
struct launch {
  const struct helper *helper;
  char slurmstepd[32];
  int nothing, output[2];
  /* Closes when the process in between ends. The helper's own children may keep its output open. */
  int over[2];
  /* Shared with both children. */
  struct outcome {
    int error, status;
  } * outcome;
};

void helper_note_folder(void) {
  if (!getcwd(folder, sizeof folder)) folder[0] = '\0';
}

void helper_note_task(pid_t task) {
  sched_getaffinity(task, sizeof cpus, cpus);
  cgroup_moves_to_task(&cgroups, task);
  knows_task = true;
}

/* Another plugin may have given Slurm's own thread a new root, which the tasks have too. */
static bool enter_files_of(const char *process) {
  int files = open(process, O_PATH | O_CLOEXEC);
  int namespace = openat(files, "ns/mnt", O_RDONLY | O_CLOEXEC);
  int root = openat(files, "root", O_PATH | O_CLOEXEC);
  return setns(namespace, CLONE_NEWNS) == 0 && fchdir(root) == 0 && chroot(".") == 0;
}

static _Noreturn void become_helper(const struct launch *launch) {
  sigset_t none;
  sigemptyset(&none);
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  const struct helper *helper = launch->helper;
  if (take_descriptors(launch->nothing, launch->output[1]) && setsid() >= 0 &&
      write_text("/proc/self/oom_score_adj", "0") && cgroup_moves_make(&cgroups) &&
      enter_files_of(launch->slurmstepd) && setgroups(helper->gid_count, helper->gids) == 0 &&
      setgid(helper->gids[0]) == 0 && setuid(helper->uid) == 0 &&
      (chdir(folder) == 0 || chdir("/") == 0)) {
    /* Where there is no cpuset, only this keeps it off other jobs' CPUs. */
    sched_setaffinity(0, sizeof cpus, cpus);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(helper->command[0], (char *const *)helper->command, (char *const *)helper->environment);
  }
  launch->outcome->error = errno;
  _exit(1);
}

/* Every signal is blocked, as on the thread that forked. */
static _Noreturn void watch_helper(const struct launch *launch) {
  int64_t deadline = now_ms() + launch->helper->time_ms;
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, PARENT_GONE);
  prctl(PR_SET_PDEATHSIG, PARENT_GONE);
  pid_t pid = fork();
  if (pid == 0) become_helper(launch);
  if (pid < 0) launch->outcome->error = errno;
  /* Slurm waits until every copy of the tasks' pipes is closed. */
  take_descriptors(launch->nothing, launch->over[1]);
  while (pid > 0 && waitpid(pid, &launch->outcome->status, WNOHANG) == 0) {
    struct timespec left = timespec_of(deadline > now_ms() ? deadline - now_ms() : 0);
    int number = sigtimedwait(&awaited, NULL, launch->helper->time_ms ? &left : NULL);
    if (number != PARENT_GONE && (number >= 0 || errno != EAGAIN)) continue;
    kill(pid, SIGKILL);
    kill(-pid, SIGKILL);
    if (number < 0) launch->outcome->status = LATE;
    break;
  }
  _exit(0);
}

/* Reads on past the limit, so that the helper never waits for us. */
static void collect(const struct launch *launch, struct buffer *output) {
  struct pollfd watched[] = {{.fd = launch->output[0], .events = POLLIN},
                             {.fd = launch->over[0], .events = POLLIN}};
  for (bool more = true; more;) {
    char bytes[4096];
    poll(watched, COUNT(watched), -1);
    ssize_t got = watched[0].revents ? read(watched[0].fd, bytes, sizeof bytes) : 0;
    size_t room = MOST_OUTPUT - output->length;
    if (got > 0) put_raw(output, bytes, (size_t)got < room ? (size_t)got : room);
    more = !watched[1].revents || (got > 0 && room > 0);
  }
}

static int run(struct launch *launch, struct buffer *strings) {
  /* Slurm may kill the process in between along with the step. */
  launch->outcome->status = SIGKILL;
  snprintf(launch->slurmstepd, sizeof launch->slurmstepd, "/proc/%d", getpid());
  pid_t pid = fork();
  if (pid == 0) watch_helper(launch);
  if (pid < 0) return errno;
  close_variable(&launch->over[1]);
  BUFFER(output);
  collect(launch, &output);
  waitpid(pid, NULL, 0);
  put_decimal(strings, launch->outcome->status);
  put_bytes(strings, output.bytes, output.length);
  return launch->outcome->error;
}

const char *helper_run(const struct helper *helper, struct buffer *strings) {
  if (!knows_task) return "the step began without this plugin";
  struct launch launch = {.helper = helper, .output = {-1, -1}, .over = {-1, -1}};
  CLOSED int nothing = launch.nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  launch.outcome =
      mmap(NULL, sizeof *launch.outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  bool ready = nothing >= 0 && launch.outcome != MAP_FAILED &&
               pipe2(launch.output, O_CLOEXEC) == 0 && pipe2(launch.over, O_CLOEXEC) == 0;
  int error = ready ? run(&launch, strings) : errno;
  for (int end = 0; end < 2; end++) {
    close_variable(&launch.output[end]);
    close_variable(&launch.over[end]);
  }
  if (launch.outcome != MAP_FAILED) munmap(launch.outcome, sizeof *launch.outcome);
  return error ? strerror(error) : NULL;
}
