/* The layouts are those of PKWARE's APPNOTE.TXT. The file is read, not mapped: it may shrink. */
#include "site/jar.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum {
  LARGEST_TEXT = 1 << 16,
  LARGEST_DIRECTORY = 64 << 20,
  END_RECORD = 22,
  LONGEST_COMMENT = 0xffff,
  DIRECTORY_RECORD = 46,
  LOCAL_RECORD = 30,
};
enum { QUIET_SECONDS = 2, PAUSE_US = 20000, MOST_PAUSES = 250, MOST_PAUSES_IF_ABSENT = 25 };

/* Loaded at the first jar, since every srun and slurmstepd would pay for a link to it. */
static struct {
  __typeof__(inflateInit2_) *start;
  __typeof__(inflate) *inflate;
  __typeof__(inflateEnd) *end;
  __typeof__(crc32) *crc32;
} zlib;

static void load_zlib(void) {
  void *library = dlopen("libz.so.1", RTLD_LAZY);
  if (!library) return;
  zlib.start = dlsym(library, "inflateInit2_");
  zlib.inflate = dlsym(library, "inflate");
  zlib.end = dlsym(library, "inflateEnd");
  zlib.crc32 = dlsym(library, "crc32");
}

uint32_t jar_checksum(const void *bytes, size_t size) {
  return (uint32_t)zlib.crc32(0, bytes, (uInt)size);
}

static size_t u16(const uint8_t *at) { return (size_t)at[0] | (size_t)at[1] << 8; }

static size_t u32(const uint8_t *at) { return u16(at) | u16(at + 2) << 16; }

static uint8_t *read_at(int fd, size_t offset, size_t size) {
  uint8_t *bytes = calloc(size + 1, 1);
  if (bytes && pread(fd, bytes, size, (off_t)offset) != (ssize_t)size) {
    free(bytes);
    return NULL;
  }
  return bytes;
}

static uint8_t *read_directory(int fd, size_t file_size, size_t *size) {
  size_t length = END_RECORD + LONGEST_COMMENT;
  length = file_size < length ? file_size : length;
  uint8_t *tail = read_at(fd, file_size - length, length);
  uint8_t *directory = NULL;
  for (size_t end = length; tail && end >= END_RECORD; end--) {
    const uint8_t *record = tail + end - END_RECORD;
    if (memcmp(record, "PK\5\6", 4) == 0 && end + u16(record + 20) == length) {
      *size = u32(record + 12);
      directory = *size <= LARGEST_DIRECTORY ? read_at(fd, u32(record + 16), *size) : NULL;
      break;
    }
  }
  free(tail);
  return directory;
}

static const uint8_t *find(const uint8_t *directory, size_t size, const char *name) {
  size_t length = strlen(name);
  for (size_t at = 0; at + DIRECTORY_RECORD + length <= size;) {
    const uint8_t *record = directory + at;
    if (u16(record + 28) == length && memcmp(record + DIRECTORY_RECORD, name, length) == 0)
      return record;
    at += DIRECTORY_RECORD + u16(record + 28) + u16(record + 30) + u16(record + 32);
  }
  return NULL;
}

static uint8_t *inflated(uint8_t *packed, size_t packed_size, size_t size) {
  uint8_t *text = calloc(size + 1, 1);
  z_stream stream = {
      .next_in = packed, .avail_in = (uInt)packed_size, .next_out = text, .avail_out = (uInt)size};
  bool whole = text && zlib.start(&stream, -MAX_WBITS, ZLIB_VERSION, sizeof stream) == Z_OK &&
               zlib.inflate(&stream, Z_FINISH) == Z_STREAM_END;
  zlib.end(&stream);
  if (!whole) {
    free(text);
    return NULL;
  }
  return text;
}

static uint8_t *extract(int fd, const uint8_t *record) {
  bool deflated = u16(record + 10) == Z_DEFLATED;
  size_t size = u32(record + 24);
  size_t stored_size = deflated ? u32(record + 20) : size;
  size_t offset = u32(record + 42);
  uint8_t local[LOCAL_RECORD];
  if (size > LARGEST_TEXT || stored_size > 2 * (size_t)LARGEST_TEXT ||
      pread(fd, local, sizeof local, (off_t)offset) != (ssize_t)sizeof local)
    return NULL;
  uint8_t *text =
      read_at(fd, offset + sizeof local + u16(local + 26) + u16(local + 28), stored_size);
  if (text && deflated) {
    uint8_t *packed = text;
    text = inflated(packed, stored_size, size);
    free(packed);
  }
  if (text && jar_checksum(text, size) != u32(record + 16)) {
    free(text);
    return NULL;
  }
  return text;
}

char *jar_read_text(const char *path, const char *entry) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_zlib);
  int fd = zlib.crc32 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (fd < 0) return NULL;
  uint8_t *text = NULL;
  struct stat file;
  if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode)) {
    size_t size = 0;
    uint8_t *directory = read_directory(fd, (size_t)file.st_size, &size);
    const uint8_t *record = directory ? find(directory, size, entry) : NULL;
    text = record ? extract(fd, record) : NULL;
    free(directory);
  }
  close(fd);
  return (char *)text;
}

bool jar_await_copy(const char *path, int attempt) {
  struct stat file;
  bool exists = stat(path, &file) == 0;
  if (attempt >= (exists ? MOST_PAUSES : MOST_PAUSES_IF_ABSENT) ||
      (!exists && stat(dirname(strdupa(path)), &file) != 0) ||
      labs(time(NULL) - file.st_ctime) > QUIET_SECONDS)
    return false;
  usleep(PAUSE_US);
  return true;
}
