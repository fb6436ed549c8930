#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "site/reading.h"
#include "support.h"

static const char *const entries[] = {"a/b.txt", "other", "a/b", "the text", "last", "x", NULL};

static void expect(const char *entry, const char *expected) {
  char *text = jar_read_text("t.jar", entry);
  check_text(text ? text : "(none)", expected, entry);
  free(text);
}

static void entries_are_found_by_their_whole_name(bool deflated) {
  write_jar("t.jar", deflated, "a comment with PK\5\6 in it, and room for a record", entries);
  expect("a/b", "the text");
  expect("last", "x");
  expect("a/", "(none)");
}

static void size_is_bounded(bool deflated) {
  static char text[(1 << 16) + 2];
  memset(text, 'a', sizeof text - 1);
  write_jar("t.jar", deflated, "", (const char *[]){"over", text, "fits", text + 1, NULL});
  expect("over", "(none)");
  expect("fits", text + 1);
}

static void damage_never_gives_other_text(bool deflated) {
  uint8_t whole[512], damaged[512];
  write_jar("t.jar", deflated, "", entries);
  FILE *file = fopen("t.jar", "r");
  CHECK(file);
  size_t size = fread(whole, 1, sizeof whole, file);
  fclose(file);
  for (size_t i = 0; i < 4000; i++) {
    memcpy(damaged, whole, size);
    for (size_t flips = 1 + pick(3); flips > 0; flips--) {
      damaged[pick(size)] = (uint8_t)(pick(2) ? 0xff : pick(256));
    }
    write_file("t.jar", damaged, i < size ? i : size);
    char *text = jar_read_text("t.jar", "a/b");
    CHECK(!text || strcmp(text, "the text") == 0);
    free(text);
  }
}

int main(void) {
  for (int deflated = 0; deflated < 2; deflated++) {
    entries_are_found_by_their_whole_name(deflated);
    size_is_bounded(deflated);
    damage_never_gives_other_text(deflated);
  }
  CHECK(!jar_read_text("absent.jar", "a/b") && !jar_read_text(".", "a/b"));
  puts("jars: passed");
}
