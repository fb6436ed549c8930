#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/detach.h"
#include "common/system.h"
#include "jvm/jvm.h"

/* These are meant for the user's own Java programs, and can clash with our JVM's options. */
static bool is_for_users_java(const char *entry) {
  static const char *const prefixes[] = {"JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_"};
  return starts_with_any(entry, prefixes, COUNT(prefixes));
}

/* For the caller to free. */
static const char **users_environment(void) {
  size_t count = 0;
  const char **kept = calloc(count_strings(environ) + 1, sizeof *kept);
  if (!kept) return NULL;
  for (char **entry = environ; entry && *entry; entry++)
    if (!is_for_users_java(*entry)) kept[count++] = *entry;
  return kept;
}

bool jvm_spawn(const struct jvm *jvm, int socket, int output, bool leave_job, struct fault *fault) {
  static const char *const roots_environment[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin",
                                                  "LANG=C.UTF-8", "MALLOC_ARENA_MAX=1", NULL};
  char java[PATH_MAX + 16];
  snprintf(java, sizeof java, "%s/bin/java", jvm->home);
  if (access(java, X_OK) != 0)
    return node_fault(fault, "cannot run %s: %s; reinstall it, or set jvm= in plugstack.conf", java,
                      strerror(errno));
  const char *command[MOST_JVM_OPTIONS + 2] = {java};
  size_t count = 1;
  for (const char *const *option = jvm->options; *option; option++) command[count++] = *option;
  command[count] = JVM_MAIN_CLASS;

  const char **users = getuid() == 0 ? NULL : users_environment();
  int error = spawn_detached(
      &(struct spawn){command, users ? users : roots_environment, socket, output, leave_job});
  free(users);
  return !error ||
         job_fault(fault, "cannot start a process for the JVM: %s; try again", strerror(error));
}
