// Reads values in Futhark's text and binary formats, which may alternate. It needs no context.
//
//   struct rt_reader reader = rt_reader_of(file);
//   if (!rt_read_tensor(&reader, type, &tensor) || !rt_read_end(&reader)) puts(reader.error);
#pragma once

#include <stdarg.h>

#include "host/codegen/runtime/numbers.c"
#include "host/codegen/runtime/tensor.c"

enum { RT_MAX_WORD = 1100 };  // Enough for any double, written out in full.

struct rt_reader {
  FILE* file;
  int ahead[3];  // Read from the file, and not yet taken.
  int ahead_count;
  size_t capacity;  // Of the tensor that is being read.
  char error[512];
};

RT_PRINTF(2, 3) static bool rt_bad_value(struct rt_reader* reader, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reader->error, sizeof reader->error, format, arguments);
  va_end(arguments);
  return false;
}

static int rt_peek(struct rt_reader* reader, int distance) {
  while (reader->ahead_count <= distance) reader->ahead[reader->ahead_count++] = getc(reader->file);
  return reader->ahead[distance];
}

static int rt_take(struct rt_reader* reader) {
  const int next = rt_peek(reader, 0);
  memmove(reader->ahead, reader->ahead + 1, --reader->ahead_count * sizeof reader->ahead[0]);
  return next;
}

// Makes a reader, and skips any byte order mark.
static struct rt_reader rt_reader_of(FILE* file) {
  struct rt_reader reader = {.file = file};
  if (rt_peek(&reader, 0) == 0xEF && rt_peek(&reader, 1) == 0xBB && rt_peek(&reader, 2) == 0xBF) {
    reader.ahead_count = 0;
  }
  return reader;
}

static bool rt_at_comment(struct rt_reader* reader) {
  return rt_peek(reader, 0) == '-' && rt_peek(reader, 1) == '-';
}

// Returns the character after any space and comments.
static int rt_skip_space(struct rt_reader* reader) {
  for (bool in_comment = false; rt_peek(reader, 0) != EOF; rt_take(reader)) {
    in_comment = rt_peek(reader, 0) != '\n' && (in_comment || rt_at_comment(reader));
    if (!in_comment && !isspace(rt_peek(reader, 0))) break;
  }
  return rt_peek(reader, 0);
}

static bool rt_unexpected(struct rt_reader* reader, const char* expected) {
  const int next = rt_peek(reader, 0);
  if (ferror(reader->file)) return rt_bad_value(reader, "cannot read: %s", strerror(errno));
  if (next == EOF) return rt_bad_value(reader, "expected %s, but the input ends", expected);
  if (isprint(next)) return rt_bad_value(reader, "expected %s, not '%c'", expected, next);
  return rt_bad_value(reader, "expected %s, not the byte 0x%02x", expected, (unsigned)next);
}

static bool rt_accept(struct rt_reader* reader, char mark) {
  return rt_skip_space(reader) == mark && rt_take(reader) == mark;
}

static bool rt_expect(struct rt_reader* reader, char mark) {
  return rt_accept(reader, mark) || rt_unexpected(reader, (char[]){'\'', mark, '\'', '\0'});
}

static bool rt_read_word(struct rt_reader* reader, const char* expected, char* word) {
  size_t length = 0;
  for (int next = rt_skip_space(reader);
       (isalnum(next) || (next > 0 && strchr("_.+-", next))) && !rt_at_comment(reader);
       next = rt_peek(reader, 0)) {
    if (length == RT_MAX_WORD - 1) return rt_bad_value(reader, "a number is too long");
    word[length++] = (char)rt_take(reader);
  }
  word[length] = '\0';
  return length != 0 || rt_unexpected(reader, expected);
}

// Memory is taken as data arrives, so a header that claims a huge size costs nothing.
static bool rt_make_room(struct rt_reader* reader, struct rt_tensor* tensor, size_t more) {
  if (tensor->bytes + more <= reader->capacity) return true;
  const size_t capacity = 2 * tensor->bytes + more;
  char* data = realloc(tensor->data, capacity);
  if (data == NULL) return rt_bad_value(reader, "the host is out of memory");
  tensor->data = data;
  reader->capacity = capacity;
  return true;
}

static bool rt_read_element(struct rt_reader* reader, struct rt_tensor* tensor) {
  const enum rt_element element = tensor->type->element;
  const size_t size = rt_elements[element].size;
  char word[RT_MAX_WORD];
  char number[RT_MAX_WORD];
  uint64_t bits = 0;
  if (!rt_read_word(reader, "a number", word)) return false;
  if (!rt_parse_number(element, strcpy(number, word), &bits)) {
    return rt_bad_value(reader, "'%.60s' is not of type %s", word, rt_elements[element].name);
  }
  if (rt_overflowed(element, number, bits)) {
    return rt_bad_value(reader, "'%.60s' is too large for %s; infinity is written %s.inf", word,
                        rt_elements[element].name, rt_elements[element].name);
  }
  if (!rt_make_room(reader, tensor, size)) return false;
  memcpy(tensor->data + tensor->bytes, &bits, size);
  tensor->bytes += size;
  return true;
}

// Reads nested brackets from dimension `depth` on. Each size in the shape is 0 until the first row
// sets it, and later rows must agree.
static bool rt_read_rows(struct rt_reader* reader, struct rt_tensor* tensor, int depth) {
  if (depth == tensor->type->rank) return rt_read_element(reader, tensor);
  if (!rt_expect(reader, '[')) return false;
  if (rt_accept(reader, ']')) {
    return rt_bad_value(reader, "an empty array is written as in empty([0][3]f32)");
  }
  int64_t length = 0;
  do {
    if (!rt_read_rows(reader, tensor, depth + 1)) return false;
    ++length;
  } while (rt_accept(reader, ','));
  if (!rt_accept(reader, ']')) return rt_unexpected(reader, "',' or ']'");
  if (tensor->shape[depth] != 0 && tensor->shape[depth] != length) {
    return rt_bad_value(reader, "one row has %lld elements, and another has %lld",
                        (long long)tensor->shape[depth], (long long)length);
  }
  tensor->shape[depth] = length;
  return true;
}

static bool rt_expect_word(struct rt_reader* reader, const char* expected) {
  char word[RT_MAX_WORD];
  return rt_read_word(reader, expected, word) &&
         (strcmp(word, expected) == 0 ||
          rt_bad_value(reader, "expected %s, not '%.60s'", expected, word));
}

static bool rt_read_empty(struct rt_reader* reader, struct rt_tensor* tensor) {
  if (!rt_expect_word(reader, "empty") || !rt_expect(reader, '(')) return false;
  for (int i = 0; i < tensor->type->rank; ++i) {
    char word[RT_MAX_WORD];
    if (!rt_expect(reader, '[') || !rt_read_word(reader, "a size", word)) return false;
    if (!rt_parse_count(word, &tensor->shape[i]) || tensor->shape[i] < 0) {
      return rt_bad_value(reader, "'%.60s' is not a size", word);
    }
    if (!rt_expect(reader, ']')) return false;
  }
  size_t bytes = 0;
  return rt_expect_word(reader, rt_elements[tensor->type->element].name) &&
         rt_expect(reader, ')') &&
         ((rt_bytes_of(tensor->type, tensor->shape, &bytes) && bytes == 0) ||
          rt_bad_value(reader, "some size of an empty array must be 0"));
}

static bool rt_read_bytes(struct rt_reader* reader, void* to, size_t count) {
  if (fread(to, 1, count, reader->file) == count) return true;
  return rt_bad_value(reader, "the input ends inside a binary value");
}

static bool rt_read_binary(struct rt_reader* reader, struct rt_tensor* tensor) {
  const struct rt_type* type = tensor->type;
  char header[8] = "";
  for (int i = 0; i < 7; ++i) header[i] = (char)rt_take(reader);
  if (feof(reader->file)) return rt_bad_value(reader, "the input ends inside a binary value");
  if (header[1] != RT_BINARY_VERSION) {
    return rt_bad_value(reader, "the binary format has version %d, not 2", header[1]);
  }
  char* name = header + 3 + strspn(header + 3, " ");
  // Futhark's tools have no bf16, so its bits may come as u16.
  const bool is_element = strcmp(name, rt_elements[type->element].name) == 0 ||
                          (type->element == RT_BF16 && strcmp(name, "u16") == 0);
  if (!is_element || header[2] != type->rank) {
    for (char* c = name; *c != '\0'; ++c) *c = isalnum((unsigned char)*c) ? *c : '?';
    return rt_bad_value(reader, "expected %s, but the binary value is %s of rank %d", type->name,
                        name, (unsigned char)header[2]);
  }
  size_t bytes = 0;
  if (!rt_read_bytes(reader, tensor->shape, type->rank * sizeof tensor->shape[0])) return false;
  if (!rt_bytes_of(type, tensor->shape, &bytes)) {
    return rt_bad_value(reader, "the binary value's shape is too large");
  }
  while (tensor->bytes < bytes) {
    const size_t piece = bytes - tensor->bytes < 1 << 20 ? bytes - tensor->bytes : 1 << 20;
    if (!rt_make_room(reader, tensor, piece)) return false;
    if (!rt_read_bytes(reader, tensor->data + tensor->bytes, piece)) return false;
    tensor->bytes += piece;
  }
  return true;
}

// The type is a scalar or an array. Only on success is there data for the caller to free.
static bool rt_read_tensor(struct rt_reader* reader, const struct rt_type* type,
                           struct rt_tensor* tensor) {
  *tensor = (struct rt_tensor){.type = type};
  reader->capacity = 0;
  const int first = rt_skip_space(reader);
  // In text, bf16.nan starts with a b too.
  const bool is_read = first == 'b' && rt_peek(reader, 1) != 'f' ? rt_read_binary(reader, tensor)
                       : first == 'e' && type->rank > 0          ? rt_read_empty(reader, tensor)
                                                                 : rt_read_rows(reader, tensor, 0);
  if (!is_read) free(tensor->data);
  return is_read;
}

static bool rt_read_end(struct rt_reader* reader) {
  return (rt_skip_space(reader) == EOF && !ferror(reader->file)) ||
         rt_unexpected(reader, "the end of the input");
}
