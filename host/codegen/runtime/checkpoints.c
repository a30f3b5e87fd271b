// The __device__ variables in a saved state. They follow its value as a comment, which holds their
// snapshot in hexadecimal, so that Futhark's tools still find one value in the file.
#pragma once

#include "host/codegen/runtime/globals.c"
#include "host/codegen/runtime/reader.c"

#define RT_SNAPSHOT_MARK "-- device-variables:"

static const char rt_hex_digits[] = "0123456789abcdef";

static void rt_write_snapshot(FILE* out, const struct rt_snapshot* snapshot) {
  if (snapshot->bytes == NULL) return;
  fputs("\n" RT_SNAPSHOT_MARK, out);
  for (size_t i = 0; i < snapshot->size; ++i) {
    putc(rt_hex_digits[(unsigned char)snapshot->bytes[i] / 16], out);
    putc(rt_hex_digits[(unsigned char)snapshot->bytes[i] % 16], out);
  }
  putc('\n', out);
}

// Returns the digit's value. If what follows is no digit, takes nothing and returns -1.
static int rt_take_hex_digit(struct rt_reader* reader) {
  const char* digit = memchr(rt_hex_digits, rt_peek(reader, 0), sizeof rt_hex_digits - 1);
  if (digit != NULL) rt_take(reader);
  return digit != NULL ? (int)(digit - rt_hex_digits) : -1;
}

// Takes the mark, or else the whole of any other comment that comes next.
static bool rt_accept_snapshot_mark(struct rt_reader* reader) {
  while (isspace(rt_peek(reader, 0))) rt_take(reader);
  if (!rt_at_comment(reader)) return false;
  const char* rest = RT_SNAPSHOT_MARK;
  for (; *rest != '\0' && rt_peek(reader, 0) == *rest; ++rest) rt_take(reader);
  while (*rest != '\0' && rt_peek(reader, 0) != '\n' && rt_peek(reader, 0) != EOF) rt_take(reader);
  return *rest == '\0';
}

// Reads the snapshot that follows a value, if there is one. The caller frees it even if this fails.
static bool rt_read_snapshot(struct rt_reader* reader, struct rt_snapshot* snapshot) {
  if (!rt_accept_snapshot_mark(reader)) return true;
  struct rt_tensor bytes = {0};
  reader->capacity = 0;
  bool is_read = rt_make_room(reader, &bytes, 1);
  for (int high = 0; is_read && (high = rt_take_hex_digit(reader)) >= 0;) {
    const int low = rt_take_hex_digit(reader);
    is_read = (low >= 0 || rt_unexpected(reader, "a digit of its __device__ variables")) &&
              rt_make_room(reader, &bytes, 1);
    if (is_read) bytes.data[bytes.bytes++] = (char)(16 * high + low);
  }
  *snapshot = (struct rt_snapshot){bytes.data, bytes.bytes};
  return is_read && (rt_peek(reader, 0) == '\n' || rt_peek(reader, 0) == '\r' ||
                     rt_unexpected(reader, "the end of its __device__ variables"));
}
