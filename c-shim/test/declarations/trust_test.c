#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "site/reading.h"
#include "support.h"

static char folder[] = "/tmp/stepfence-test.XXXXXX";

static const char *absolute(const char *name) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static bool trusts(const char *name) { return is_trusted(absolute(name)); }

static void nobody_else_may_write_the_file_or_its_folder(void) {
  CHECK(trusts("lib/a.jar") && trusts("lib//../lib/./a.jar"));
  CHECK(!trusts("lib/absent.jar") && !is_trusted("lib/a.jar"));
  CHECK(chmod("lib/a.jar", 0664) == 0 && !trusts("lib/a.jar") && chmod("lib/a.jar", 0644) == 0);
  CHECK(chmod("lib", 0757) == 0 && !trusts("lib/a.jar"));
  CHECK(chmod("lib", 01777) == 0 && trusts("lib/a.jar"));
}

static void links_are_followed(void) {
  CHECK(!symlink("lib/a.jar", "near") && !symlink(absolute("lib"), "far"));
  CHECK(trusts("near") && trusts("far/a.jar"));
  CHECK(chmod("lib", 0777) == 0 && !trusts("near") && !trusts("far/a.jar"));
  CHECK(chmod("lib", 0755) == 0 && !symlink("loop", "loop") && !trusts("loop"));
}

static void nobody_else_may_own_the_file_or_a_link(void) {
  CHECK(lchown("near", 1500, 0) == 0 && !trusts("near"));
  CHECK(chown("lib/a.jar", 1500, 0) == 0 && !trusts("lib/a.jar"));
}

int main(void) {
  umask(022);
  CHECK(mkdtemp(folder) && chdir(folder) == 0 && mkdir("lib", 0755) == 0);
  write_file("lib/a.jar", "x", 1);
  nobody_else_may_write_the_file_or_its_folder();
  links_are_followed();
  if (geteuid() == 0) nobody_else_may_own_the_file_or_a_link();
  CHECK(!unlink("near") && !unlink("far") && !unlink("loop") && !unlink("lib/a.jar"));
  CHECK(!rmdir("lib") && !rmdir(folder));
  puts("trust: passed");
}
