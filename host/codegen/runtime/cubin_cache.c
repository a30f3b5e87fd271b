// What --cache-file holds: records of a key and a cubin, each after its length in eight bytes, and
// then a checksum. A file that is not that counts as empty.
#pragma once

#include <unistd.h>

#include "host/codegen/runtime/text.c"

static uint64_t rt_checksum(const struct rt_text* text) {
  uint64_t sum = 0xcbf29ce484222325;  // FNV-1a
  for (size_t i = 0; i < text->size; ++i) {
    sum = (sum ^ (unsigned char)text->bytes[i]) * 0x100000001b3;
  }
  return sum;
}

static void rt_read_cache(const char* path, struct rt_text* records) {
  uint64_t stored = 0;
  const bool is_read =
      access(path, F_OK) == 0 && rt_read_file(path, records) && records->size >= sizeof stored;
  if (is_read) {
    records->size -= sizeof stored;
    memcpy(&stored, records->bytes + records->size, sizeof stored);
  }
  if (!is_read || stored != rt_checksum(records)) records->size = 0;
}

static bool rt_write_cache(const char* path, struct rt_text* records) {
  const uint64_t sum = rt_checksum(records);
  return rt_append(records, (const char*)&sum, sizeof sum) && rt_write_file(path, records);
}

static bool rt_add_field(struct rt_text* records, const struct rt_text* field) {
  const uint64_t size = field->size;
  return rt_append(records, (const char*)&size, sizeof size) &&
         rt_append(records, field->bytes, size);
}

static bool rt_next_field(struct rt_blob* rest, struct rt_blob* field) {
  uint64_t size = 0;
  if (rest->size < sizeof size) return false;
  memcpy(&size, rest->bytes, sizeof size);
  if (size > rest->size - sizeof size) return false;
  *field = (struct rt_blob){size, rest->bytes + sizeof size};
  *rest = (struct rt_blob){rest->size - sizeof size - size, field->bytes + size};
  return true;
}

static bool rt_find_cached(const struct rt_text* records, const struct rt_text* key,
                           struct rt_text* cubin) {
  struct rt_blob rest = {records->size, records->bytes};
  struct rt_blob stored;
  struct rt_blob value;
  while (rt_next_field(&rest, &stored) && rt_next_field(&rest, &value)) {
    if (stored.size != key->size || memcmp(stored.bytes, key->bytes, key->size) != 0) continue;
    return rt_append(cubin, value.bytes, value.size);
  }
  return false;
}
