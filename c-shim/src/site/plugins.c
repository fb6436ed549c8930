#include "site/plugins.h"

#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/system.h"
#include "site/config_scan.h"
#include "site/jar.h"
#include "site/trust.h"

#define HEADER "stepfence-plugin\t1\n"
#define SERVICES "META-INF/services/org.stepfence.api.Plugin"

enum { MOST_PLUGINS = 64, STACK_SIZE = 1 << 20 };

/* What the reading thread writes. If it hangs, only the atomic parts may be looked at. */
static struct {
  int argc;
  char **argv;
  const char *_Atomic file;
  char *site[MOST_PLUGINS], *jars[MOST_PLUGINS];
  size_t count;
} reading;

static char *site[MOST_PLUGINS], *site_jars[MOST_PLUGINS];
static size_t site_count;

static char *read_declaration(const char *jar, const char *class_name) {
  char entry[PATH_MAX];
  snprintf(entry, sizeof entry, "META-INF/stepfence/%.*s", (int)strcspn(class_name, " \t\r\n#"),
           class_name);
  char *text = jar_read_text(jar, entry);
  if (!text || strncmp(text, HEADER, strlen(HEADER)) != 0) {
    free(text);
    return NULL;
  }
  return text;
}

/* A services file may start with comments, such as a licence. */
static const char *first_provider(const char *at) {
  for (at += strspn(at, " \t\r\n"); *at == '#'; at += strspn(at, " \t\r\n"))
    at += strcspn(at, "\n");
  return at;
}

char *site_declaration_in(const char *jar) {
  if (geteuid() == 0 && !is_trusted(jar)) return NULL;
  char *services = jar_read_text(jar, SERVICES);
  char *declaration = read_declaration(jar, services ? first_provider(services) : "");
  free(services);
  return declaration;
}

static void read_site_plugin(const char *jar) {
  size_t place = reading.count;
  if (place == MOST_PLUGINS || !(reading.jars[place] = strdup(jar))) return;
  reading.file = reading.jars[place];
  for (int i = 0; !(reading.site[place] = site_declaration_in(jar)) && jar_await_copy(jar, i);) i++;
  reading.count++;
}

static void *read_declarations(void *unused) {
  config_scan(reading.argc, reading.argv, read_site_plugin);
  return unused;
}

/* On a thread, which is left behind if a file hangs, as on a lost NFS server. */
static bool read_in_time(int argc, char **argv, struct fault *fault) {
  struct settings settings;
  struct fault told_by_the_hook;
  settings_read(argc, argv, &settings, &told_by_the_hook);
  reading.argc = argc;
  reading.argv = argv;
  reading.file = "stepfence's config";
  pthread_t thread;
  if (start_thread(&thread, STACK_SIZE, read_declarations, NULL) != 0) {
    read_declarations(NULL);
    return true;
  }
  return join_within(thread, reading_ms(&settings)) ||
         job_fault(fault, "cannot read %s in time; its file system may hang, so tell an admin",
                   reading.file);
}

bool site_plugins_read(int argc, char **argv, struct fault *fault) {
  if (!read_in_time(argc, argv, fault)) return false;
  for (size_t i = 0; i < reading.count; i++) {
    if (!reading.site[i]) {
      slurm_verbose("stepfence: left out the plugin in %s; run 'stepfence check'", reading.jars[i]);
      continue;
    }
    site_jars[site_count] = reading.jars[i];
    site[site_count++] = reading.site[i];
  }
  return true;
}

const char *site_declaration(size_t place) { return place < site_count ? site[place] : NULL; }

const char *site_jar(size_t place, uint32_t *checksum) {
  if (place < site_count) *checksum = jar_checksum(site[place], strlen(site[place]));
  return place < site_count ? site_jars[place] : NULL;
}
