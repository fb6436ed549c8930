/* The only file that uses JNI. Nothing here runs on a thread of Slurm's but jvm_embed itself. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <locale.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"
#include "jvm/jvm.h"

#define MAIN_STACK_SIZE (1u << 20)
#define IMAGE_MAGIC 0xcafedadau

static struct {
  jint (*create)(JavaVM **, void **, void *);
  JavaVMOption options[MOST_JVM_OPTIONS + 2];
  int option_count;
  int socket, output;
  ino_t socket_inode;
  sem_t isolated;
  int isolation_error;
} start;

/* HotSpot takes these over even under -Xrs. */
static const int taken_signals[] = {SIGPIPE, SIGXFSZ, SIGUSR2, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static struct sigaction slurms_actions[COUNT(taken_signals)];

/* A signal that Slurm ignores must stay ignored in the task; exec would reset a handler. */
static void restore_signals_in_child(void) {
  for (size_t i = 0; i < COUNT(taken_signals); i++)
    sigaction(taken_signals[i], &slurms_actions[i], NULL);
}

static bool on_jvm_thread(void) {
  struct stat input;
  return fstat(STDIN_FILENO, &input) == 0 && input.st_ino == start.socket_inode;
}

/* The JVM calls this in place of ending the process, which is slurmstepd's and must go on. */
static void retire(void) {
  if (!on_jvm_thread()) return;
  shutdown(STDIN_FILENO, SHUT_RDWR);
  close_from(STDERR_FILENO + 1); /* Lets go of its file locks. */
  for (;;) pause();
}

static void JNICALL retire_with(UNUSED jint status) { retire(); }

/* libjvm's destructors must not run under its threads, and we do not wait for those. */
static void exit_at_once(int status, UNUSED void *unused) {
  fcloseall();
  _exit(status);
}

static void call_main(JNIEnv *env) {
  jclass class = (*env)->FindClass(env, JVM_MAIN_CLASS);
  jmethodID run = class ? (*env)->GetStaticMethodID(env, class, "run", "()V") : NULL;
  if (run) (*env)->CallStaticVoidMethod(env, class, run);
  (*env)->ExceptionDescribe(env);
}

static void *run_jvm(UNUSED void *unused) {
  /* Descriptors, folder and umask of its own, so that none leaks to or from a task. */
  bool isolated = unshare(CLONE_FILES | CLONE_FS) == 0 &&
                  take_descriptors(start.socket, start.output) && chdir("/") == 0;
  start.isolation_error = isolated ? 0 : errno;
  sem_post(&start.isolated);
  if (!isolated) return NULL;
  umask(022);
  /* The JVM takes the encoding of file names from this thread. */
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  if (utf8) uselocale(utf8);

  JavaVM *vm;
  void *env;
  JavaVMInitArgs arguments = {
      .version = JNI_VERSION_10, .nOptions = start.option_count, .options = start.options};
  if (start.create(&vm, &env, &arguments) == JNI_OK) call_main(env);
  retire();
  return NULL;
}

static void add_option(const char *text, void *hook) {
  start.options[start.option_count++] = (JavaVMOption){strdup(text), hook};
}

static void *load(const struct jvm *jvm, const char *name) {
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/lib/%s", jvm->home, name);
  return dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

static bool is_image(const char *path) {
  uint32_t magic = 0;
  CLOSED int fd = open(path, O_RDONLY | O_CLOEXEC);
  return read(fd, &magic, sizeof magic) == sizeof magic && magic == IMAGE_MAGIC;
}

/* Without any of these files, HotSpot ends the process before it has read our hooks. */
static bool load_jvm(const struct jvm *jvm, struct fault *fault) {
  static const char fix[] = "reinstall it, or set jvm= in plugstack.conf";
  void *library = load(jvm, "server/libjvm.so");
  bool whole = library && load(jvm, "libjava.so") && load(jvm, "libjimage.so");
  start.create = whole ? dlsym(library, "JNI_CreateJavaVM") : NULL;
  if (!start.create) return node_fault(fault, "cannot load the JVM: %s; %s", dlerror(), fix);
  char modules[PATH_MAX + 32];
  snprintf(modules, sizeof modules, "%s/lib/modules", jvm->home);
  return is_image(modules) ||
         node_fault(fault, "cannot load the JVM: %s is missing or damaged; %s", modules, fix);
}

bool jvm_embed(const struct jvm *jvm, int socket, int output, struct fault *fault) {
  if (!load_jvm(jvm, fault)) return false;
  for (const char *const *option = jvm->options; *option; option++) add_option(*option, NULL);
  add_option("abort", retire);
  add_option("exit", retire_with);
  for (size_t i = 0; i < COUNT(taken_signals); i++)
    sigaction(taken_signals[i], NULL, &slurms_actions[i]);
  pthread_atfork(NULL, NULL, restore_signals_in_child);
  on_exit(exit_at_once, NULL);

  struct stat status = {0};
  fstat(socket, &status);
  start.socket_inode = status.st_ino;
  start.socket = socket;
  start.output = output;
  sem_init(&start.isolated, 0, 0);
  int error = start_thread(NULL, MAIN_STACK_SIZE, run_jvm, NULL);
  if (!error && TEMP_FAILURE_RETRY(sem_wait(&start.isolated)) == 0) error = start.isolation_error;
  return !error ||
         job_fault(fault, "cannot start the JVM's thread: %s; try again", strerror(error));
}
