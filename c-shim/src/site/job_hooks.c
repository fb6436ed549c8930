#include "site/job_hooks.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/system.h"
#include "declarations/declarations.h"
#include "requests/slurm_calls.h"
#include "site/config_scan.h"

#define STACK_SIZE (1u << 20)
/* A step leaves a file here for each job hook, for edits that slurmd cannot see, as on NFS. */
#define WANTED STATE_DIR "/.job-hooks"
/* Up to 25.11, slurmd marks only the descriptors below this as close-on-exec for slurmstepd. */
#define FIRST_LEAKED_FD 256

static const char *const methods[JOB_HOOKS] = {"jobProlog", "jobEpilog"};
static atomic_bool hidden[JOB_HOOKS];
static struct {
  int argc;
  char **argv;
  int inotify, steps_watch;
  bool wanted[JOB_HOOKS];
} slurmd;

typedef void *load_function(spank_context_t);

/* Loads the plugins and notes their job hooks, and calls none of them. */
static load_function *find_stack_loader(void) { return dlsym(RTLD_DEFAULT, "spank_stack_init"); }

static bool is_foreground_option(const char *word) {
  return strcmp(word, "--systemd") == 0 ||
         (word[0] == '-' && word[1 + strspn(word + 1, "bcsv")] == 'D');
}

/* Up to 24.05, slurmd forks into the background after our init, and would lose our thread. */
__attribute__((constructor)) static void hide_in_slurmd(int argc, char **argv) {
  if (strcmp(program_invocation_short_name, "slurmd") != 0 || !find_stack_loader()) return;
  bool keeps_threads = SINCE(24, 11);
  for (int i = 1; i < argc; i++) keeps_threads |= is_foreground_option(argv[i]);
  hidden[JOB_PROLOG] = hidden[JOB_EPILOG] = keeps_threads;
}

bool job_hook_is_exported(enum job_hook hook) { return !hidden[hook]; }

static void watch_folder_of(const char *file) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", file);
  inotify_add_watch(slurmd.inotify, dirname(path), IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE);
}

static void note_hooks_of(const char *jar) {
  watch_folder_of(jar);
  for (int hook = 0; hook < JOB_HOOKS; hook++)
    slurmd.wanted[hook] |= declarations_jar_has_hook(jar, methods[hook]);
}

static void export_wanted_hooks(void) {
  bool changed = false;
  for (int hook = 0; hook < JOB_HOOKS; hook++) {
    if (!slurmd.wanted[hook] || !hidden[hook]) continue;
    hidden[hook] = false;
    changed = true;
    slurm_info("stepfence: a plugin has %s, so slurmd calls it for each job", methods[hook]);
  }
  if (changed) find_stack_loader()(S_CTX_SLURMD);
}

static void *follow_changes(void *unused) {
  (void)unused;
  _Alignas(struct inotify_event) char events[4096];
  ssize_t length;
  /* Here rather than in slurmd's own thread, since these files may hang. */
  char config[PATH_MAX];
  config_path(slurmd.argc, slurmd.argv, config);
  watch_folder_of(config);
  config_scan(slurmd.argc, slurmd.argv, note_hooks_of);
  export_wanted_hooks();
  while ((hidden[JOB_PROLOG] || hidden[JOB_EPILOG]) &&
         (length = read(slurmd.inotify, events, sizeof events)) > 0) {
    bool edited = false;
    for (char *at = events; at < events + length;) {
      const struct inotify_event *event = (const struct inotify_event *)at;
      edited |= event->wd != slurmd.steps_watch;
      for (int hook = 0; hook < JOB_HOOKS && event->len && event->wd == slurmd.steps_watch; hook++)
        slurmd.wanted[hook] |= strcmp(event->name, methods[hook]) == 0;
      at += sizeof *event + event->len;
    }
    if (edited) config_scan(slurmd.argc, slurmd.argv, note_hooks_of);
    export_wanted_hooks();
  }
  close(slurmd.inotify);
  return NULL;
}

void job_hooks_follow_config(int argc, char **argv, bool declared) {
  for (int hook = 0; hook < JOB_HOOKS; hook++)
    slurmd.wanted[hook] = !declared || declarations_site_has_hook(methods[hook]);
  export_wanted_hooks();
  if (!hidden[JOB_PROLOG] && !hidden[JOB_EPILOG]) return;
  slurmd.argc = argc;
  slurmd.argv = argv;
  mkdir(STATE_DIR, 0700);
  mkdir(WANTED, 0700);
  slurmd.inotify = inotify_init1(IN_CLOEXEC);
  slurmd.steps_watch = inotify_add_watch(slurmd.inotify, WANTED, IN_CLOSE_WRITE);
  if (slurmd.steps_watch >= 0 && start_thread(NULL, STACK_SIZE, follow_changes, NULL) == 0) return;
  slurm_info("stepfence: cannot watch %s, so a plugin with job hooks is assumed", WANTED);
  slurmd.wanted[JOB_PROLOG] = slurmd.wanted[JOB_EPILOG] = true;
  export_wanted_hooks();
}

/*
 * slurmd waits until every copy of its pipe to a prolog or epilog is closed. A copy that leaked
 * into this slurmstepd would hold up that other job for as long as this step runs.
 */
static void close_leaked_pipes(void) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return;
  for (struct dirent *entry; (entry = readdir(descriptors));) {
    int fd = atoi(entry->d_name);
    struct stat file;
    if (fd >= FIRST_LEAKED_FD && fcntl(fd, F_GETFD) == 0 && fstat(fd, &file) == 0 &&
        S_ISFIFO(file.st_mode))
      close(fd);
  }
  closedir(descriptors);
}

void job_hooks_step_started(void) {
  bool any = false;
  for (int hook = 0; hook < JOB_HOOKS; hook++) {
    if (!declarations_site_has_hook(methods[hook])) continue;
    any = true;
    char path[PATH_MAX];
    snprintf(path, sizeof path, WANTED "/%s", methods[hook]);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0) close(fd);
  }
  if (any) close_leaked_pipes();
}
