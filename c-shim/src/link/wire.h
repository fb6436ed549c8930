/* Big-endian 64-bit numbers, strings and blobs, in frames of a 32-bit length and a type byte. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "link/protocol.h"

/* Grows as needed. Once it is too large or memory runs out, `failed` stays set. */
struct buffer {
  unsigned char *bytes;
  size_t length;
  size_t capacity;
  bool failed;
};

/* Declares a buffer that is freed at the end of its block. */
#define BUFFER(name) __attribute__((cleanup(buffer_free))) struct buffer name = {0}

/* Never reads past `left`. After a bad read `failed` stays set, and reads give 0 or "". */
struct reader {
  const unsigned char *next;
  size_t left;
  bool failed;
};

void put_raw(struct buffer *buffer, const void *bytes, size_t length);
void put_number(struct buffer *buffer, int64_t number);
/* NULL is written as "". */
void put_string(struct buffer *buffer, const char *string);
/* As a string, which only Java can read if it holds a NUL. */
void put_bytes(struct buffer *buffer, const void *bytes, size_t length);
__attribute__((format(printf, 2, 3))) void put_format(struct buffer *buffer, const char *format,
                                                      ...);
#define put_decimal(buffer, number) put_format(buffer, "%lld", (long long)(number))
/* The count of the strings that `strings` holds, and then those. */
void put_list(struct buffer *buffer, const struct buffer *strings);
void put_all(struct buffer *buffer, const struct buffer *more);
void put_frame(struct buffer *buffer, enum message type, const struct buffer *body);
/* The frame of an ANSWER. With an error, it has no strings. */
void put_answer(struct buffer *buffer, int64_t id, const char *error, const struct buffer *strings);
void buffer_consume(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);

struct reader reader_of(const struct buffer *buffer);
int64_t get_number(struct reader *reader);
/* Points into the reader's bytes. */
const char *get_string(struct reader *reader);
struct reader get_blob(struct reader *reader);
/* The next strings, at most that many, and a NULL. They point into the reader's bytes. Free it. */
const char **get_strings(struct reader *reader, size_t most);
/* Whether all was read, and read well. */
bool reader_done(const struct reader *reader);

enum framing { FRAME_WHOLE, FRAME_PARTIAL, FRAME_INVALID };

/* Takes the next frame off the stream, if all of it is there. */
enum framing get_frame(struct reader *stream, unsigned *type, struct reader *body);
