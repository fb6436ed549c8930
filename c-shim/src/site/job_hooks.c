/*
 * slurmd starts a process for each job's prolog and epilog if any plugin exports that hook. So in
 * slurmd ours stay hidden until a site's plugin has them.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"
#include "declarations/declarations.h"
#include "requests/slurm_calls.h"
#include "site/reading.h"

#define STACK_SIZE (1u << 20)
/* A step leaves a file here for each job hook, for edits that slurmd cannot see, as on NFS. */
#define WANTED STATE_DIR "/.job-hooks"
/* Up to 25.11, slurmd marks only the descriptors below this as close-on-exec for slurmstepd. */
#define FIRST_LEAKED_FD 256

enum { JOB_PROLOG, JOB_EPILOG, JOB_HOOKS };
static const char *const methods[JOB_HOOKS] = {"jobProlog", "jobEpilog"};
static const char *const notes[JOB_HOOKS] = {WANTED "/jobProlog", WANTED "/jobEpilog"};
static atomic_bool hidden[JOB_HOOKS];
static struct settings settings;
static int inotify;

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

/* Slurm finds hooks with dlsym, which gives what an indirect function's resolver returns. */
static spank_f *resolve_job_prolog(void) { return hidden[JOB_PROLOG] ? NULL : node_job_prolog; }

static spank_f *resolve_job_epilog(void) { return hidden[JOB_EPILOG] ? NULL : node_job_epilog; }

spank_f slurm_spank_job_prolog __attribute__((ifunc("resolve_job_prolog")));
spank_f slurm_spank_job_epilog __attribute__((ifunc("resolve_job_epilog")));

static void export_hook(int hook) {
  if (!atomic_exchange(&hidden[hook], false)) return;
  slurm_info("stepfence: a plugin has %s, so slurmd calls it for each job", methods[hook]);
  find_stack_loader()(S_CTX_SLURMD);
}

static void watch_folder_of(const char *file) {
  inotify_add_watch(inotify, dirname(strdupa(file)), IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE);
}

static void export_hooks_of(const char *jar) {
  watch_folder_of(jar);
  FREED char *declaration = site_declaration_in(jar);
  for (int hook = 0; hook < JOB_HOOKS; hook++)
    if (declares_hook(declaration, methods[hook])) export_hook(hook);
}

/* Not on slurmd's own thread, since these files may hang. */
static void *follow_changes(void *unused) {
  char events[4096];
  watch_folder_of(settings.config);
  do {
    for (int hook = 0; hook < JOB_HOOKS; hook++)
      if (access(notes[hook], F_OK) == 0) export_hook(hook);
    config_scan(&settings, export_hooks_of);
  } while ((hidden[JOB_PROLOG] || hidden[JOB_EPILOG]) && read(inotify, events, sizeof events) > 0);
  close(inotify);
  return unused;
}

void job_hooks_follow_config(int argc, char **argv, bool declared) {
  for (int hook = 0; hook < JOB_HOOKS; hook++) {
    if (!declared || declarations_site_has_hook(methods[hook])) export_hook(hook);
    unlink(notes[hook]);
  }
  if (!hidden[JOB_PROLOG] && !hidden[JOB_EPILOG]) return;
  settings_read(argc, argv, &settings, &(struct fault){0});
  mkdir(STATE_DIR, 0700);
  mkdir(WANTED, 0700);
  inotify = inotify_init1(IN_CLOEXEC);
  if (inotify_add_watch(inotify, WANTED, IN_CREATE) >= 0 &&
      start_thread(NULL, STACK_SIZE, follow_changes, NULL) == 0)
    return;
  slurm_info("stepfence: cannot watch %s, so a plugin with job hooks is assumed", WANTED);
  export_hook(JOB_PROLOG);
  export_hook(JOB_EPILOG);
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
    mknod(notes[hook], S_IFREG | 0600, 0);
  }
  if (any) close_leaked_pipes();
}
