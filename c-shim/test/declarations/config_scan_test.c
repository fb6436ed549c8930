#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "site/reading.h"
#include "support.h"

static char jars[2 * PATH_MAX];

static void found(const char *jar) {
  CHECK(jar[0] == '/');
  size_t used = strlen(jars);
  snprintf(jars + used, sizeof jars - used, "%s%s", used ? " " : "", jar);
}

static const char *scan(char *config, char *arguments) {
  char *argv[64] = {config};
  int argc = 1;
  for (char *word = strtok(arguments, " "); word; word = strtok(NULL, " ")) {
    argv[argc++] = word;
  }
  jars[0] = '\0';
  struct settings settings;
  settings_read(argc, argv, &settings, &(struct fault){0});
  config_scan(&settings, found);
  return jars;
}

static const char *scan_text(const char *text, char *arguments) {
  write_file("plugin.conf", text, strlen(text));
  return scan("config=plugin.conf", arguments);
}

static void row(char **fields) {
  check_text(scan_text(fields[1], fields[2]), fields[3], fields[0]);
}

static void unreadable_files_leave_plugstacks_plugins(void) {
  mkfifo("fifo", 0600);
  char *configs[] = {"config=absent", "config=.", "config=fifo", "config=/dev/zero", "config="};
  for (size_t i = 0; i < sizeof configs / sizeof *configs; i++) {
    check_text(scan(configs[i], (char[]){"Plugin=/a.jar"}), "/a.jar", configs[i]);
  }
}

static void broken_lines_leave_the_others(void) {
  check_text(scan_text("Plugin=\nPlugin=rel.jar\nPlugin=\"/open\nA='\nPlugin=/a.jar", (char[]){""}),
             "/a.jar", "broken lines");
}

static void limits_hold(void) {
  static char text[(1 << 20) + 2];
  memset(text, '\n', 1 << 20);
  memcpy(text, "Plugin=/a.jar", 13);
  check_text(scan_text(text, (char[]){""}), "/a.jar", "1 MiB");
  text[1 << 20] = '\n';
  check_text(scan_text(text, (char[]){""}), "", "over 1 MiB");
  text[1 << 20] = '\0';
  memset(text + 13, 'a', PATH_MAX);
  check_text(scan_text(text, (char[]){""}), "", "a path over PATH_MAX");
}

static void noise_never_hides_a_later_plugin(void) {
  static const char *const pieces[] = {"Plugin", "Plugin=", "=", "/x", " ", "\t",   "\n", "\r",
                                       "\\",     "#",       ";", "\"", "'", "\xef", NULL};
  for (int i = 0; i < 5000; i++) {
    char noise[128], text[512];
    pick_text(noise, sizeof noise, pieces);
    snprintf(text, sizeof text, "%s\n\n\nPlugin=/last.jar\n%s", noise, noise);
    check_text(strstr(scan_text(text, noise), "/last.jar") ? "found" : "lost", "found", text);
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  for_each_row(argv[1], "config.tsv", row);
  unreadable_files_leave_plugstacks_plugins();
  broken_lines_leave_the_others();
  limits_hold();
  noise_never_hides_a_later_plugin();
}
