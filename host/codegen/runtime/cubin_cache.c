// What --cache-file holds: a mark; three fields for each cubin, which are its key, NVRTC's version
// and the cubin; and a checksum. A cache that is damaged counts as empty.
#pragma once

#include "host/codegen/runtime/fields.c"
#include "host/codegen/runtime/text.c"

#define RT_CACHE_MARK "doorbell cubin cache\n"

static uint64_t rt_checksum(const struct rt_text* text) {
  uint64_t sum = 0xcbf29ce484222325;  // FNV-1a
  for (size_t i = 0; i < text->size; ++i) {
    sum = (sum ^ (unsigned char)text->bytes[i]) * 0x100000001b3;
  }
  return sum;
}

// Fails for a file that holds something else, since it would be replaced.
static bool rt_read_cache(const char* path, struct rt_text* cache) {
  struct stat status;
  if (stat(path, &status) != 0 || status.st_size == 0) return true;
  if (!rt_read_file(path, cache)) return false;
  const bool has_mark = strncmp(cache->bytes, RT_CACHE_MARK, strlen(RT_CACHE_MARK)) == 0;
  uint64_t stored = 0;
  if (cache->size >= sizeof stored) {
    cache->size -= sizeof stored;
    memcpy(&stored, cache->bytes + cache->size, sizeof stored);
  }
  const bool is_whole = stored == rt_checksum(cache);
  if (!has_mark || !is_whole) cache->size = 0;
  return has_mark || is_whole ||
         rt_complain("'%s' is not a cache, so --cache-file will not replace it", path);
}

static bool rt_write_cache(const char* path, struct rt_text* cache) {
  const uint64_t sum = rt_checksum(cache);
  return rt_append(cache, (const char*)&sum, sizeof sum) && rt_write_file(path, cache);
}

static bool rt_add_field(struct rt_text* text, const char* bytes, size_t size) {
  const size_t end = text->size;
  return rt_append(text, NULL, RT_FIELD_HEADER_BYTES + size) &&
         rt_put_field(text->bytes + end, bytes, size) != NULL;
}

static bool rt_add_to_cache(struct rt_text* cache, const struct rt_text* key, int version,
                            const struct rt_text* cubin) {
  return (cache->size != 0 || rt_append_string(cache, RT_CACHE_MARK)) &&
         rt_add_field(cache, key->bytes, key->size) &&
         rt_add_field(cache, (const char*)&version, sizeof version) &&
         rt_add_field(cache, cubin->bytes, cubin->size);
}

// Looks for the cubin with this key that NVRTC `*version` made. A version of 0 means that NVRTC is
// not installed: any version then matches, and is stored in `*version`.
static bool rt_find_cached(const struct rt_text* cache, const struct rt_text* key, int* version,
                           struct rt_text* cubin) {
  const size_t start = strlen(RT_CACHE_MARK);
  if (cache->size < start) return false;
  struct rt_blob rest = {cache->size - start, cache->bytes + start};
  struct rt_blob stored;
  struct rt_blob maker;
  struct rt_blob value;
  while (rt_next_field(&rest, &stored) && rt_next_field(&rest, &maker) &&
         rt_next_field(&rest, &value)) {
    if (!rt_field_is(stored, key->bytes, key->size) || maker.size != sizeof *version) continue;
    if (*version == 0) memcpy(version, maker.bytes, maker.size);
    if (rt_field_is(maker, (const char*)version, sizeof *version)) {
      return rt_append(cubin, value.bytes, value.size);
    }
  }
  return false;
}
