/*
 * Gives tasks another root, which has no /run/stepfence and a /tmp of its own. With "stepd" it
 * pivots slurmstepd in init_post_opt, as Soperator's chroot plugin does. With "task" it makes a
 * container in user_init, which each task enters in task_init, as pyxis does.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

const char plugin_name[] = "rooter";
const char plugin_type[] = "spank";
const unsigned int plugin_version = CLUSTER_SLURM_VERSION;

#define EXTERN_STEP 0xfffffffc

static int user_namespace = -1, mount_namespace = -1;

static bool is(const char *mode, spank_t spank, char **argv) {
  uint32_t step = EXTERN_STEP;
  if (spank_remote(spank) == 1) spank_get_item(spank, S_JOB_STEPID, &step);
  return step != EXTERN_STEP && strcmp(argv[0], mode) == 0;
}

static bool pivot(void) {
  static const char *const shared[] = {"usr", "etc", "var", "dev", "proc", "sys", "lab", "opt"};
  static const char *const links[] = {"bin", "sbin", "lib", "lib64"};
  char path[32];
  if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) || mount("new", "/mnt", "tmpfs", 0, NULL) ||
      chdir("/mnt"))
    return false;
  for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
    snprintf(path, sizeof path, "/%s", shared[i]);
    if (mkdir(shared[i], 0755) || mount(path, shared[i], NULL, MS_BIND | MS_REC, NULL))
      return false;
  }
  for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
    snprintf(path, sizeof path, "usr/%s", links[i]);
    if (symlink(path, links[i])) return false;
  }
  return !mkdir("run", 0755) && !mkdir("run/munge", 0755) &&
         !mount("/run/munge", "run/munge", NULL, MS_BIND, NULL) && !mkdir("tmp", 0777) &&
         !chmod("tmp", 01777) && !mkdir("new-root", 0755) &&
         !syscall(SYS_pivot_root, ".", "new-root") && !umount2("/new-root", MNT_DETACH) &&
         !chdir("/");
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv) {
  (void)argc;
  return !is("stepd", spank, argv) || (!unshare(CLONE_NEWNS) && pivot()) ? 0 : -1;
}

static bool map(const char *file, unsigned id) {
  int fd = open(file, O_WRONLY);
  return (id ? dprintf(fd, "%u %u 1", id, id) : dprintf(fd, "deny")) > 0;
}

static int open_namespace(pid_t pid, const char *kind) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
  return open(path, O_RDONLY | O_CLOEXEC);
}

int slurm_spank_user_init(spank_t spank, int argc, char **argv) {
  (void)argc;
  if (!is("task", spank, argv)) return 0;
  uid_t uid = geteuid();
  gid_t gid = getegid();
  pid_t pid = fork();
  if (pid == 0) {
    if (!setresgid(gid, gid, gid) && !setresuid(uid, uid, uid) && !prctl(PR_SET_DUMPABLE, 1) &&
        !unshare(CLONE_NEWUSER | CLONE_NEWNS) && map("/proc/self/setgroups", 0) &&
        map("/proc/self/uid_map", uid) && map("/proc/self/gid_map", gid) && pivot())
      raise(SIGSTOP);
    _exit(1);
  }
  int status = 0;
  if (pid < 0 || waitpid(pid, &status, WUNTRACED) < 0 || !WIFSTOPPED(status)) return -1;
  user_namespace = open_namespace(pid, "user");
  mount_namespace = open_namespace(pid, "mnt");
  kill(pid, SIGKILL);
  waitpid(pid, NULL, 0);
  return 0;
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv) {
  (void)argc;
  return !is("task", spank, argv) || (!setns(user_namespace, CLONE_NEWUSER) &&
                                      !setns(mount_namespace, CLONE_NEWNS) && !chdir("/lab"))
             ? 0
             : -1;
}
