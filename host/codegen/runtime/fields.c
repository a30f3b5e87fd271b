// A list of byte strings, each after its length in eight bytes.
#pragma once

#include <string.h>

#include "host/codegen/runtime/program.h"

enum { RT_FIELD_HEADER_BYTES = sizeof(uint64_t) };

// Returns where the next field starts. The bytes may be in their place already.
static char* rt_put_field(char* to, const char* bytes, uint64_t size) {
  memcpy(to, &size, RT_FIELD_HEADER_BYTES);
  memmove(to + RT_FIELD_HEADER_BYTES, bytes, size);
  return to + RT_FIELD_HEADER_BYTES + size;
}

// False unless a whole field is left.
static bool rt_next_field(struct rt_blob* rest, struct rt_blob* field) {
  uint64_t size = 0;
  if (rest->size < sizeof size) return false;
  memcpy(&size, rest->bytes, sizeof size);
  if (size > rest->size - sizeof size) return false;
  *field = (struct rt_blob){size, rest->bytes + sizeof size};
  *rest = (struct rt_blob){rest->size - sizeof size - size, field->bytes + size};
  return true;
}

static bool rt_field_is(struct rt_blob field, const char* bytes, size_t size) {
  return field.size == size && (size == 0 || memcmp(field.bytes, bytes, size) == 0);
}
