#include "support.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

void check_text(const char *actual, const char *expected, const char *what) {
  if (!actual || strcmp(actual, expected) != 0) {
    fprintf(stderr, "FAILED %s\n  expected: %s\n  actual:   %s\n", what, expected,
            actual ? actual : "NULL");
    exit(1);
  }
}

static char *unescape(char *field) {
  char *to = field;
  for (const char *at = strcmp(field, "-") == 0 ? "" : field; *at; at++) {
    if (*at != '\\') {
      *to++ = *at;
    } else if (*++at == 'x') {
      *to++ = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
      at += 2;
    } else {
      *to++ = *at == 'n' ? '\n' : *at == 'r' ? '\r' : *at == 't' ? '\t' : *at;
    }
  }
  *to = '\0';
  return field;
}

void for_each_row(const char *folder, const char *table, void (*test)(char **fields)) {
  char line[PATH_MAX];
  snprintf(line, sizeof line, "%s/%s", folder, table);
  FILE *file = fopen(line, "r");
  CHECK(file);
  int rows = 0;
  while (fgets(line, sizeof line, file)) {
    char *fields[8] = {0};
    char *rest = line;
    for (int i = 0; i < 8 && rest; i++) {
      fields[i] = unescape(strsep(&rest, "\t\n"));
    }
    if (line[0] != '#') {
      test(fields);
      rows++;
    }
  }
  fclose(file);
  CHECK(rows > 0);
  printf("%s: %d cases passed\n", table, rows);
}

void write_file(const char *path, const void *bytes, size_t size) {
  remove(path); /* ext4 flushes a file that is truncated and written again. */
  FILE *file = fopen(path, "w");
  CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void put(FILE *file, size_t number, int bytes) {
  for (int i = 0; i < bytes; i++, number >>= 8) {
    fputc((int)(number & 0xff), file);
  }
}

static void add_entry(FILE *jar, FILE *directory, bool deflated, const char *name,
                      const char *text) {
  static uint8_t packed[1 << 17];
  uLongf size = sizeof packed;
  CHECK(compress(packed, &size, (const uint8_t *)text, strlen(text)) == Z_OK);
  size = deflated ? size - 6 : strlen(text); /* without zlib's header and checksum */
  size_t offset = (size_t)ftell(jar);
  fwrite("PK\3\4\24\0", 1, 6, jar);
  fwrite("PK\1\2\24\0\24\0", 1, 8, directory);
  for (int i = 0; i < 2; i++) {
    FILE *file = i ? directory : jar;
    put(file, 0, 2);
    put(file, deflated ? Z_DEFLATED : 0, 6);
    put(file, crc32(0, (const uint8_t *)text, (uInt)strlen(text)), 4);
    put(file, size, 4);
    put(file, strlen(text), 4);
    put(file, strlen(name), 4);
  }
  put(directory, 0, 10);
  put(directory, offset, 4);
  fputs(name, directory);
  fputs(name, jar);
  fwrite(deflated ? packed + 2 : (const uint8_t *)text, 1, size, jar);
}

void write_jar(const char *path, bool deflated, const char *comment, const char *const *entries) {
  char *records = NULL;
  size_t size = 0, count = 0;
  FILE *directory = open_memstream(&records, &size);
  FILE *jar = fopen(path, "w");
  CHECK(jar && directory);
  for (; *entries; entries += 2, count++) {
    add_entry(jar, directory, deflated, entries[0], entries[1]);
  }
  fclose(directory);
  size_t offset = (size_t)ftell(jar);
  fwrite(records, 1, size, jar);
  fwrite("PK\5\6\0\0\0\0", 1, 8, jar);
  put(jar, count << 16 | count, 4);
  put(jar, size, 4);
  put(jar, offset, 4);
  put(jar, strlen(comment), 2);
  fputs(comment, jar);
  fclose(jar);
  free(records);
}

size_t pick(size_t bound) {
  static unsigned short seed[3] = {1, 2, 3};
  return (size_t)nrand48(seed) % bound;
}

void pick_text(char *text, size_t size, const char *const *pieces) {
  size_t count = 1;
  while (pieces[count]) {
    count++;
  }
  text[0] = '\0';
  for (size_t left = pick(16); left > 0; left--) {
    strncat(text, pieces[pick(count)], size - strlen(text) - 1);
  }
}

void slurm_verbose(const char *format, ...) { (void)format; }
void slurm_info(const char *format, ...) { (void)format; }
void slurm_debug(const char *format, ...) { (void)format; }
void slurm_spank_log(const char *format, ...) { (void)format; }
__attribute__((weak)) void slurm_error(const char *format, ...) { (void)format; }
