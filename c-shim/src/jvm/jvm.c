#include "jvm/jvm.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system.h"

#define OLDEST_JAVA 17
#define GUARDS_NATIVE_ACCESS 24

#ifndef SYSTEM_ROOT
#define SYSTEM_ROOT ""
#endif

static const char class_path[] = "-Djava.class.path=" JVM_CLASS_PATH;
static const char home[] = "-Dstepfence.home=" STEPFENCE_HOME;

static const char *const fixed_options[] = {
    class_path, home,
    /* Leave the host's signals, limits and /tmp alone. */
    "-Xrs", "-XX:-MaxFDLimit", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism",
    "-XX:ErrorFile=/run/stepfence/hs_err_%p.log", "-XX:ErrorLogTimeout=0", "-Dfile.encoding=UTF-8",
    /* Start fast and stay small. The heap grows only if a plugin needs it to. */
    "-XX:+UseSerialGC", "-Xms4m", "-Xmn2m", "-Xmx128m", "-XX:TieredStopAtLevel=1",
    "-XX:CICompilerCount=1", "-XX:ReservedCodeCacheSize=16m", "-XX:CompressedClassSpaceSize=64m",
    "-XX:-UseContainerSupport",
    /* A launch is over before compiling would pay. */
    "-XX:CompileThresholdScaling=10",
    /* Relocating the archive would copy 7 MiB of it for each step. */
    "-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0",
    /* One call through reflection is not worth generating a class. */
    "-Djdk.reflect.useNativeAccessorOnly=true", "-Xshare:auto", "-Xlog:disable"};

/* Of two values the JVM takes the later. */
static const char *const for_large_config[] = {"-Xms48m", "-Xmn32m",
                                               "-XX:CompileThresholdScaling=1"};

static bool strip_suffix(char *path, const char *suffix) {
  size_t length = strlen(path), cut = strlen(suffix);
  if (length < cut || strcmp(path + length - cut, suffix) != 0) return false;
  path[length - cut] = '\0';
  return true;
}

/* The feature release, such as 17, or 0 if this is no Java home. */
static int release_of(const char *home) {
  char text[PATH_MAX + 16];
  snprintf(text, sizeof text, "%s/release", home);
  FILE *file = fopen(text, "re");
  if (!file) return 0;
  int release = 0;
  while (fgets(text, sizeof text, file) && sscanf(text, "JAVA_VERSION=\"%4d", &release) != 1) {
  }
  fclose(file);
  return release;
}

static bool try_home(const char *path, struct jvm *jvm, struct fault *fault) {
  static const char fix[] = "set it to the home of Java 17 or later, or remove it";
  if (!realpath(path, jvm->home))
    return node_fault(fault, "plugstack.conf: cannot use jvm=%s: %s; %s", path, strerror(errno),
                      fix);
  if (!strip_suffix(jvm->home, "/bin/java")) strip_suffix(jvm->home, "/lib/server/libjvm.so");
  jvm->release = release_of(jvm->home);
  if (jvm->release >= OLDEST_JAVA) return true;
  return node_fault(fault, "plugstack.conf: cannot use jvm=%s: it is %s; %s", path,
                    jvm->release ? "too old" : "no Java installation", fix);
}

static bool find_system_home(struct jvm *jvm, struct fault *fault) {
  struct fault ignored;
  if (try_home(SYSTEM_ROOT "/usr/bin/java", jvm, &ignored)) return true;
  glob_t others = {0};
  bool found = false;
  if (glob(SYSTEM_ROOT "/usr/lib/jvm/*/bin/java", 0, NULL, &others) == 0)
    for (size_t i = 0; i < others.gl_pathc && !found; i++)
      found = try_home(others.gl_pathv[i], jvm, &ignored);
  globfree(&others);
  return found || node_fault(fault,
                             "found no Java 17 or later at /usr/bin/java or in /usr/lib/jvm; "
                             "install a headless JRE, or set jvm= in plugstack.conf");
}

/* Each archive is named after its Java home, with '-' for '/'. */
static bool find_archive(struct jvm *jvm) {
  static const char option[] = "-XX:SharedArchiveFile=", folder[] = "/var/cache/stepfence/";
  snprintf(jvm->archive_option, sizeof jvm->archive_option, "%s%s%s.jsa", option, folder,
           jvm->home + 1);
  char *path = jvm->archive_option + strlen(option);
  for (char *c = path + strlen(folder); *c; c++)
    if (*c == '/') *c = '-';
  jvm->archive = path;
  return access(path, R_OK) == 0;
}

bool jvm_find(const char *wanted, struct jvm *jvm, struct fault *fault) {
  _Static_assert(COUNT(fixed_options) + COUNT(for_large_config) + 3 <= MOST_JVM_OPTIONS,
                 "too many JVM options");
  if (!(wanted ? try_home(wanted, jvm, fault) : find_system_home(jvm, fault))) return false;
  memset(jvm->options, 0, sizeof jvm->options);
  memcpy(jvm->options, fixed_options, sizeof fixed_options);
  const char **next = jvm->options + COUNT(fixed_options);
  if (find_archive(jvm)) *next++ = jvm->archive_option;
  /* For JNA. On a Java that does not need it, it would only slow the start. */
  if (jvm->release >= GUARDS_NATIVE_ACCESS) *next = "--enable-native-access=ALL-UNNAMED";
  return true;
}

void jvm_tune_for_large_config(struct jvm *jvm) {
  const char **next = jvm->options;
  while (*next) next++;
  memcpy(next, for_large_config, sizeof for_large_config);
}
