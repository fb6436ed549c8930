/*
 * The least that any plugin with stepfence's task could do, as the floor of lab/bench. It always
 * registers six options. Its argument adds:
 *
 *   own     makes and limits a job's, a step's and a task's cgroup, and removes them
 *   beside  lowers the limits of Slurm's cgroups
 *   jvm     starts a JVM in slurmstepd, with the shim's options, and runs no class in it
 *   client  the same in sbatch
 *
 * The first two also read what the step used, and append a record. Only for one step at a time.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jvm/jvm.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

const char plugin_name[] = "floor";
const char plugin_type[] = "spank";
const unsigned int plugin_version = CLUSTER_SLURM_VERSION;

#define CGROUPS "/sys/fs/cgroup"
#define OWN_JOB CGROUPS "/floor/job"

static const char *task = "";
static char step[PATH_MAX];
static pthread_t starter;
static bool failed;

bool set_fault(enum verdict verdict, struct fault *fault, const char *format, ...) { return false; }

static bool does(const char *name) { return strcmp(task, name) == 0; }

static int open_in(const char *folder, const char *name, int flags) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return open(path, flags | O_CLOEXEC, 0600);
}

static void put(const char *folder, const char *name, const char *text) {
  int fd = open_in(folder, name, O_WRONLY | O_APPEND | (name[0] == 'f' ? O_CREAT : 0));
  failed |= write(fd, text, strlen(text)) < 0;
  close(fd);
}

static char *get(const char *folder, const char *name) {
  static char text[4096];
  int fd = open_in(folder, name, O_RDONLY);
  ssize_t length = read(fd, text, sizeof text - 1);
  close(fd);
  failed |= length <= 0;
  text[length > 0 ? length - 1 : 0] = '\0';
  return text;
}

static void *start_jvm(void *unused) {
  static struct jvm jvm;
  char library[PATH_MAX + 32];
  if (!jvm_find(NULL, &jvm, NULL)) return "no Java";
  snprintf(library, sizeof library, "%s/lib/server/libjvm.so", jvm.home);
  jint (*create)(JavaVM **, void **, void *) =
      dlsym(dlopen(library, RTLD_LAZY | RTLD_GLOBAL), "JNI_CreateJavaVM");
  JavaVMOption options[MOST_JVM_OPTIONS] = {0};
  JavaVMInitArgs arguments = {.version = JNI_VERSION_10, .options = options};
  for (const char *const *option = jvm.options; *option; option++)
    options[arguments.nOptions++].optionString = (char *)*option;
  JavaVM *vm;
  void *env;
  return create && create(&vm, &env, &arguments) == JNI_OK ? NULL : "no JVM";
}

static void exit_at_once(int status, void *unused) {
  fcloseall();
  _exit(status);
}

static int await_jvm(void) {
  void *error = NULL;
  pthread_join(starter, &error);
  on_exit(exit_at_once, NULL);
  return error ? -1 : 0;
}

int slurm_spank_init(spank_t spank, int argc, char **argv) {
  static char *names[] = {"floor-a", "floor-b", "floor-c", "floor-d", "floor-e", "floor-f"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    spank_option_register(spank, &(struct spank_option){names[i], "X", "Nothing", 1, 0, NULL});
  task = argc ? argv[0] : "";
  bool in_sbatch = does("client") && spank_context() == S_CTX_ALLOCATOR;
  if (in_sbatch || (does("jvm") && spank_remote(spank)))
    pthread_create(&starter, NULL, start_jvm, NULL);
  return in_sbatch ? await_jvm() : 0;
}

static void make_limited(const char *cgroup) {
  failed |= mkdir(cgroup, 0755) != 0;
  put(cgroup, "memory.max", "104857600");
  put(cgroup, "memory.swap.max", "0");
  put(cgroup, "cpuset.cpus", "0");
  put(cgroup, "cgroup.subtree_control", "+memory +cpuset");
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv) {
  char pid[16], process[32];
  pid_t number = 0;
  spank_get_item(spank, S_TASK_PID, &number);
  snprintf(pid, sizeof pid, "%d", number);
  if (does("own")) {
    make_limited(OWN_JOB);
    make_limited(strcpy(step, OWN_JOB "/step"));
    failed |= mkdir(OWN_JOB "/step/task", 0755) != 0;
    put(step, "task/cgroup.procs", pid);
  } else if (does("beside")) {
    snprintf(process, sizeof process, "/proc/%d", number);
    snprintf(step, sizeof step, CGROUPS "%s", get(process, "cgroup") + strlen("0::"));
    *strrchr(step, '/') = '\0';
    put(step, "../../../memory.max", "2147483648");
    put(step, "../../memory.max", "838860800");
  }
  return does("jvm") ? await_jvm() : -failed;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv) {
  static const char *const files[] = {"memory.events", "memory.peak", "memory.stat", "cpu.stat"};
  for (size_t i = 0; *step && i < sizeof files / sizeof *files; i++) get(step, files[i]);
  return -failed;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv) {
  if (!*step) return 0;
  put("/var/log", "floor.records", "a record\n");
  if (does("own")) failed |= rmdir(OWN_JOB "/step/task") || rmdir(step) || rmdir(OWN_JOB);
  return -failed;
}
