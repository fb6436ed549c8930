#include "support.h"

static void a_frame_is_whole_only_with_its_last_byte(void) {
  struct buffer body = {0}, frame = {0};
  put_number(&body, -2);
  put_string(&body, "\xff%n");
  put_frame(&frame, MESSAGE_TELL, &body);
  static const char expected[] = "\0\0\0\x11\x07\xff\xff\xff\xff\xff\xff\xff\xfe\0\0\0\x04\xff%n";
  CHECK(frame.length == sizeof expected && memcmp(frame.bytes, expected, sizeof expected) == 0);

  unsigned type;
  struct reader read;
  for (size_t cut = 0; cut < frame.length; cut++) {
    struct reader stream = {frame.bytes, cut, false};
    CHECK(get_frame(&stream, &type, &read) == FRAME_PARTIAL && stream.left == cut);
  }
  struct reader stream = reader_of(&frame);
  CHECK(get_frame(&stream, &type, &read) == FRAME_WHOLE && type == MESSAGE_TELL);
  CHECK(get_number(&read) == -2 && strcmp(get_string(&read), "\xff%n") == 0);
  CHECK(reader_done(&read) && reader_done(&stream));
  buffer_free(&body);
  buffer_free(&frame);
}

static struct reader over(const char *bytes, size_t length) {
  return (struct reader){(const unsigned char *)bytes, length, false};
}

static void an_impossible_length_is_refused_before_its_bytes_come(void) {
  unsigned type;
  struct reader body, empty = over("\0\0\0\0", 4), huge = over("\x01\0\0\x01", 4);
  CHECK(get_frame(&empty, &type, &body) == FRAME_INVALID);
  CHECK(get_frame(&huge, &type, &body) == FRAME_INVALID);
}

static void a_string_has_one_nul_and_that_at_its_end(void) {
  struct reader bad[] = {over("\0\0\0\0", 4), over("\0\0\0\2ab", 6), over("\0\0\0\3a\0\0", 7),
                         over("\0\0\0\3a\0", 6), over("\xff\xff\xff\xff", 4)};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    CHECK(*get_string(&bad[i]) == '\0' && bad[i].failed);
}

static void a_message_that_is_too_large_is_never_written(void) {
  struct buffer body = {calloc(LARGEST_MESSAGE, 1), LARGEST_MESSAGE, LARGEST_MESSAGE, false};
  struct buffer frame = {0};
  put_frame(&frame, MESSAGE_HOOK, &body);
  CHECK(frame.failed && frame.length == 0);
  buffer_free(&body);
}

int main(void) {
  a_frame_is_whole_only_with_its_last_byte();
  an_impossible_length_is_refused_before_its_bytes_come();
  a_string_has_one_nul_and_that_at_its_end();
  a_message_that_is_too_large_is_never_written();
}
