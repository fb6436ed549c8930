/* The layouts are those of PKWARE's APPNOTE.TXT. The file is read, not mapped: it may shrink. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "common/system.h"
#include "site/reading.h"

enum {
  LARGEST_TEXT = 1 << 16,
  LARGEST_DIRECTORY = 64 << 20,
  END_RECORD = 22,
  LONGEST_COMMENT = 0xffff,
  DIRECTORY_RECORD = 46,
  LOCAL_RECORD = 30,
};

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

static uint8_t *read_directory(int fd, size_t file_size, size_t *size) {
  size_t length = MIN(file_size, END_RECORD + LONGEST_COMMENT);
  FREED uint8_t *tail = read_at(fd, file_size - length, length);
  for (size_t end = length; tail && end >= END_RECORD; end--) {
    const uint8_t *record = tail + end - END_RECORD;
    if (memcmp(record, "PK\5\6", 4) != 0 || end + u16(record + 20) != length) continue;
    *size = u32(record + 12);
    return *size <= LARGEST_DIRECTORY ? read_at(fd, u32(record + 16), *size) : NULL;
  }
  return NULL;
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

static bool inflates(uint8_t *packed, size_t packed_size, uint8_t *text, size_t size) {
  z_stream stream = {
      .next_in = packed, .avail_in = (uInt)packed_size, .next_out = text, .avail_out = (uInt)size};
  bool whole = zlib.start(&stream, -MAX_WBITS, ZLIB_VERSION, sizeof stream) == Z_OK &&
               zlib.inflate(&stream, Z_FINISH) == Z_STREAM_END;
  zlib.end(&stream);
  return whole;
}

static char *extract(int fd, const uint8_t *record) {
  bool deflated = u16(record + 10) == Z_DEFLATED;
  size_t size = u32(record + 24);
  size_t stored_size = deflated ? u32(record + 20) : size;
  size_t offset = u32(record + 42);
  FREED uint8_t *local = read_at(fd, offset, LOCAL_RECORD);
  if (!local || size > LARGEST_TEXT || stored_size > 2 * (size_t)LARGEST_TEXT) return NULL;
  FREED uint8_t *stored =
      read_at(fd, offset + LOCAL_RECORD + u16(local + 26) + u16(local + 28), stored_size);
  FREED uint8_t *inflated = deflated ? calloc(size + 1, 1) : NULL;
  const uint8_t *text = deflated ? inflated : stored;
  if (!stored || !text || (deflated && !inflates(stored, stored_size, inflated, size))) return NULL;
  return jar_checksum(text, size) == u32(record + 16) ? strdup((const char *)text) : NULL;
}

char *jar_read_text(const char *path, const char *entry) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_zlib);
  size_t size = 0;
  CLOSED int fd = zlib.crc32 ? open_regular(path, &size) : -1;
  FREED uint8_t *directory = fd >= 0 ? read_directory(fd, size, &size) : NULL;
  const uint8_t *record = directory ? find(directory, size, entry) : NULL;
  return record ? extract(fd, record) : NULL;
}
