#include "link/wire.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for a whole message behind one that is still on its way. */
#define LARGEST_BUFFER (3 * (size_t)LARGEST_MESSAGE)
/* Room for a path and a few words. */
#define LONGEST_FORMATTED 4200

void put_raw(struct buffer *buffer, const void *bytes, size_t length) {
  buffer->failed |= length > LARGEST_BUFFER - buffer->length;
  if (buffer->failed || length == 0) return;
  size_t needed = buffer->length + length;
  if (!buffer->bytes || needed > buffer->capacity) {
    buffer->capacity = needed + needed / 2 + 256;
    unsigned char *grown = realloc(buffer->bytes, buffer->capacity);
    buffer->failed = !grown;
    if (!grown) return;
    buffer->bytes = grown;
  }
  memcpy(buffer->bytes + buffer->length, bytes, length);
  buffer->length = needed;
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

void put_format(struct buffer *buffer, const char *format, ...) {
  char text[LONGEST_FORMATTED];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  put_string(buffer, text);
}

static size_t count_strings(struct reader strings, size_t most) {
  size_t count = 0;
  while (count < most && !get_blob(&strings).failed) count++;
  return count;
}

void put_list(struct buffer *buffer, const struct buffer *strings) {
  put_number(buffer, (int64_t)count_strings(reader_of(strings), SIZE_MAX));
  put_all(buffer, strings);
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

void put_answer(struct buffer *buffer, int64_t id, const char *error,
                const struct buffer *strings) {
  BUFFER(body);
  if (strings->failed || strings->length > LARGEST_MESSAGE - 64) error = "it is larger than 16 MiB";
  put_number(&body, id);
  put_string(&body, error);
  put_list(&body, error ? &(struct buffer){0} : strings);
  put_frame(buffer, MESSAGE_ANSWER, &body);
}

void buffer_consume(struct buffer *buffer, size_t length) {
  buffer->length -= length;
  memmove(buffer->bytes, buffer->bytes + length, buffer->length);
  if (buffer->length == 0) buffer_free(buffer);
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

const char **get_strings(struct reader *reader, size_t most) {
  size_t count = count_strings(*reader, most);
  const char **list = calloc(count + 1, sizeof *list);
  if (!list) return NULL;
  for (size_t i = 0; i < count; i++) list[i] = get_string(reader);
  return list;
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
