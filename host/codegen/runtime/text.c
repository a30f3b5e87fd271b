// Whole files, and complaints, for a program that has no context yet.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/codegen/runtime/saving.c"

enum { RT_MAX_FILE_BYTES = 256 << 20 };

RT_PRINTF(1, 2) static bool rt_complain(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return false;
}

// Grows at its end, where there is always a NUL.
struct rt_text {
  char* bytes;
  size_t size;
};

// With `bytes` NULL, it leaves room for the caller to fill.
static bool rt_append(struct rt_text* text, const char* bytes, size_t size) {
  char* grown = realloc(text->bytes, text->size + size + 1);
  if (grown == NULL) return rt_complain("the host is out of memory");
  if (bytes != NULL) memcpy(grown + text->size, bytes, size);
  text->bytes = grown;
  text->size += size;
  grown[text->size] = '\0';
  return true;
}

static bool rt_append_string(struct rt_text* text, const char* string) {
  return rt_append(text, string, strlen(string));
}

// The caller frees the text even if this fails.
static bool rt_read_file(const char* path, struct rt_text* text) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return rt_complain("cannot read '%s': %s", path, strerror(errno));
  bool is_read = true;
  while (is_read && !feof(file)) {
    char piece[1 << 16];
    const size_t size = fread(piece, 1, sizeof piece, file);
    is_read = (!ferror(file) || rt_complain("cannot read '%s': %s", path, strerror(errno))) &&
              (text->size + size <= RT_MAX_FILE_BYTES ||
               rt_complain("'%s' is larger than %d bytes", path, RT_MAX_FILE_BYTES)) &&
              rt_append(text, piece, size);
  }
  fclose(file);
  return is_read;
}

static bool rt_write_file(const char* path, const struct rt_text* text) {
  struct rt_saving saving;
  rt_begin_saving(&saving);
  FILE* file = rt_open_output(&saving, path);
  if (file != NULL) fwrite(text->bytes, 1, text->size, file);
  return rt_end_saving(&saving) || rt_complain("%s", saving.error);
}

static char* rt_past_byte_order_mark(char* text) {
  return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}
