#include "link/wire.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for a whole message behind one that is still on its way. */
#define LARGEST_BUFFER (3 * (size_t)LARGEST_MESSAGE)

static bool reserve(struct buffer *buffer, size_t more) {
  if (more > LARGEST_BUFFER - buffer->length) return false;
  size_t needed = buffer->length + more;
  if (buffer->bytes && needed <= buffer->capacity) return true;
  size_t capacity = needed + needed / 2 + 256;
  unsigned char *grown = realloc(buffer->bytes, capacity);
  if (!grown) return false;
  buffer->bytes = grown;
  buffer->capacity = capacity;
  return true;
}

void put_raw(struct buffer *buffer, const void *bytes, size_t length) {
  if (buffer->failed || length == 0) return;
  if (!reserve(buffer, length)) {
    buffer->failed = true;
    return;
  }
  memcpy(buffer->bytes + buffer->length, bytes, length);
  buffer->length += length;
}

static void put_length(struct buffer *buffer, size_t length) {
  uint32_t encoded = htobe32((uint32_t)length);
  if (length > LARGEST_MESSAGE) buffer->failed = true;
  put_raw(buffer, &encoded, sizeof encoded);
}

void put_number(struct buffer *buffer, int64_t number) {
  uint64_t encoded = htobe64((uint64_t)number);
  put_raw(buffer, &encoded, sizeof encoded);
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t length) {
  put_length(buffer, length + 1);
  put_raw(buffer, bytes, length);
  put_raw(buffer, "", 1);
}

void put_string(struct buffer *buffer, const char *string) {
  put_bytes(buffer, string, string ? strlen(string) : 0);
}

void put_decimal(struct buffer *buffer, int64_t number) {
  char text[24];
  snprintf(text, sizeof text, "%" PRId64, number);
  put_string(buffer, text);
}

void put_strings(struct buffer *buffer, const char *const *strings, size_t count) {
  put_number(buffer, (int64_t)count);
  for (size_t i = 0; i < count; i++) put_string(buffer, strings[i]);
}

void put_all(struct buffer *buffer, const struct buffer *more) {
  buffer->failed |= more->failed;
  put_raw(buffer, more->bytes, more->length);
}

void put_frame(struct buffer *buffer, enum message type, const struct buffer *body) {
  unsigned char type_byte = (unsigned char)type;
  put_length(buffer, 1 + body->length);
  put_raw(buffer, &type_byte, 1);
  put_all(buffer, body);
}

void buffer_consume(struct buffer *buffer, size_t length) {
  if (length >= buffer->length) {
    buffer_free(buffer);
    return;
  }
  buffer->length -= length;
  memmove(buffer->bytes, buffer->bytes + length, buffer->length);
}

void buffer_free(struct buffer *buffer) {
  free(buffer->bytes);
  *buffer = (struct buffer){0};
}

struct reader reader_of(const struct buffer *buffer) {
  return (struct reader){buffer->bytes, buffer->length, buffer->failed};
}

static struct reader take(struct reader *reader, size_t length) {
  if (reader->failed || length > reader->left) {
    reader->failed = true;
    return (struct reader){.failed = true};
  }
  struct reader taken = {reader->next, length, false};
  reader->next += length;
  reader->left -= length;
  return taken;
}

static size_t get_length(struct reader *reader) {
  uint32_t encoded = 0;
  struct reader taken = take(reader, sizeof encoded);
  if (!taken.failed) memcpy(&encoded, taken.next, sizeof encoded);
  return be32toh(encoded);
}

int64_t get_number(struct reader *reader) {
  uint64_t encoded = 0;
  struct reader taken = take(reader, sizeof encoded);
  if (!taken.failed) memcpy(&encoded, taken.next, sizeof encoded);
  return (int64_t)be64toh(encoded);
}

struct reader get_blob(struct reader *reader) {
  return take(reader, get_length(reader));
}

const char *get_string(struct reader *reader) {
  struct reader blob = get_blob(reader);
  if (blob.left == 0 || memchr(blob.next, 0, blob.left) != blob.next + blob.left - 1) {
    reader->failed = true;
    return "";
  }
  return (const char *)blob.next;
}

bool reader_done(const struct reader *reader) { return !reader->failed && reader->left == 0; }

enum framing get_frame(struct reader *stream, unsigned *type, struct reader *body) {
  struct reader ahead = *stream;
  size_t length = get_length(&ahead);
  if (ahead.failed) return stream->failed ? FRAME_INVALID : FRAME_PARTIAL;
  if (length == 0 || length > LARGEST_MESSAGE) return FRAME_INVALID;
  if (length > ahead.left) return FRAME_PARTIAL;
  *type = ahead.next[0];
  take(&ahead, 1);
  *body = take(&ahead, length - 1);
  *stream = ahead;
  return FRAME_WHOLE;
}
