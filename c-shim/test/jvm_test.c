#include "jvm/jvm.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static struct jvm jvm;
static struct fault fault;

static void install(const char *name, const char *version) {
  char command[512];
  snprintf(command, sizeof command,
           "mkdir -p usr/bin usr/lib/jvm/%s/bin && cd usr/lib/jvm/%s && touch bin/java &&"
           " printf 'IMPLEMENTOR=\"x\"\\nJAVA_VERSION=\"%s\"\\n' >release",
           name, name, version);
  CHECK(system(command) == 0);
}

static bool finds(const char *wanted, const char *name) {
  return jvm_find(wanted, &jvm, &fault) && strcmp(strrchr(jvm.home, '/') + 1, name) == 0;
}

static void the_systems_java_comes_first_if_it_is_recent(void) {
  install("a", "11.0.2");
  CHECK(symlink("../lib/jvm/a/bin/java", "usr/bin/java") == 0);
  CHECK(!jvm_find(NULL, &jvm, &fault) && strstr(fault.text, "found no Java 17"));
  install("b", "21.0.1");
  install("c", "25");
  CHECK(finds(NULL, "b") && jvm.release == 21);
  CHECK(unlink("usr/bin/java") == 0 && symlink("../lib/jvm/c/bin/java", "usr/bin/java") == 0);
  CHECK(finds(NULL, "c"));
}

static void a_named_java_is_the_only_one_tried(void) {
  CHECK(finds("usr/lib/jvm/b", "b") && finds("usr/lib/jvm/b/bin/java", "b"));
  CHECK(strstr(jvm.archive, "-usr-lib-jvm-b.jsa"));
  CHECK(!jvm_find("usr/lib/jvm/a", &jvm, &fault) && strstr(fault.text, "too old"));
}

int main(void) {
  CHECK(system("rm -rf usr") == 0);
  the_systems_java_comes_first_if_it_is_recent();
  a_named_java_is_the_only_one_tried();
  return 0;
}
