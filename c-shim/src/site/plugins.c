/* Finds the site's plugins, and reads the declaration in each one's jar. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system.h"
#include "site/reading.h"

#define HEADER "stepfence-plugin\t1\n"
#define SERVICES "META-INF/services/org.stepfence.api.Plugin"

enum { MOST_PLUGINS = 64, STACK_SIZE = 1 << 20 };
enum { QUIET_SECONDS = 2, PAUSE_US = 20000, MOST_PAUSES = 250, MOST_PAUSES_IF_ABSENT = 25 };
/* openat2, RESOLVE_NO_XDEV and RESOLVE_CACHED, which older headers lack, on every architecture. */
enum { OPENAT2 = 437, SAME_MOUNT = 0x01, NEVER_WAIT = 0x20 };

const struct site_plugin *site_plugins = &(struct site_plugin){0};

/* What the reading thread has. If it hangs, only the file's name may be looked at. */
static struct settings settings;
static const char *_Atomic reading = "stepfence's config";
static struct site_plugin found[MOST_PLUGINS + 1];
static size_t named_count, found_count;

/* A services file may start with comments, such as a licence. */
static const char *first_provider(const char *at) {
  for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
    at += strcspn(at, "\n");
  return at;
}

char *site_declaration_in(const char *jar) {
  if (geteuid() == 0 && !is_trusted(jar)) return NULL;
  FREED char *services = jar_read_text(jar, SERVICES);
  const char *class_name = services ? first_provider(services) : "";
  char entry[PATH_MAX];
  snprintf(entry, sizeof entry, "META-INF/stepfence/%.*s", (int)strcspn(class_name, " \t\r\n#"),
           class_name);
  FREED char *text = jar_read_text(jar, entry);
  return text && strncmp(text, HEADER, strlen(HEADER)) == 0 ? strdup(text) : NULL;
}

/* Whether cp or install may be at work on a jar. Java's SettledJar waits alike. */
static bool may_be_copied(const char *jar, int attempt) {
  struct stat file;
  bool exists = stat(jar, &file) == 0;
  return attempt < (exists ? MOST_PAUSES : MOST_PAUSES_IF_ABSENT) &&
         (exists || stat(dirname(strdupa(jar)), &file) == 0) &&
         labs(time(NULL) - file.st_ctime) <= QUIET_SECONDS;
}

static void read_plugin(const char *path) {
  /* Never freed, since the hook's thread may be quoting it. */
  static char *jars[MOST_PLUGINS];
  if (named_count == MOST_PLUGINS || !(jars[named_count] = strdup(path))) return;
  char *jar = jars[named_count++], *text;
  reading = jar;
  for (int i = 0; !(text = site_declaration_in(jar)) && may_be_copied(jar, i); i++)
    usleep(PAUSE_US);
  if (text)
    found[found_count++] = (struct site_plugin){jar, text, jar_checksum(text, strlen(text))};
  else
    slurm_verbose("stepfence: left out the plugin in %s; run 'stepfence check'", jar);
}

static void *read_plugins(void *unused) {
  config_scan(&settings, read_plugin);
  return unused;
}

static void count_plugin(UNUSED const char *jar) { named_count++; }

/* Spares most sites the thread. If the root file system hangs, Slurm itself gets no further. */
static bool surely_has_no_plugin(void) {
  if (settings.config[0] != '/') return false;
  uint64_t how[] = {O_PATH | O_CLOEXEC, 0, SAME_MOUNT | NEVER_WAIT};
  CLOSED int fd = (int)syscall(OPENAT2, AT_FDCWD, settings.config, how, sizeof how);
  if (fd < 0 && errno != ENOENT) return false;
  config_scan(&settings, count_plugin);
  return named_count == 0;
}

/* On a thread, which is left behind if a file hangs, as on a lost NFS server. */
bool site_plugins_read(int argc, char **argv, struct fault *fault) {
  struct fault told_by_the_hook;
  settings_read(argc, argv, &settings, &told_by_the_hook);
  if (surely_has_no_plugin()) return true;
  named_count = 0;
  pthread_t thread;
  if (start_thread(&thread, STACK_SIZE, read_plugins, NULL) != 0)
    read_plugins(NULL);
  else if (!join_within(thread, settings.reading_ms))
    return job_fault(fault, "cannot read %s in time; its file system may hang, so tell an admin",
                     reading);
  site_plugins = found;
  return true;
}
