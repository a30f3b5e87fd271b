// The result of an entry that has several outputs, or none.
#pragma once

#include "host/codegen/runtime/arrays.c"

struct rt_tuple {
  struct futhark_context* owner;
  const struct rt_type* type;
  struct rt_array* fields[];
};

// Makes a tuple whose fields are all NULL.
static struct rt_tuple* rt_allocate_tuple(struct futhark_context* ctx, int type_index) {
  const struct rt_type* type = &rt_program.types[type_index];
  struct rt_tuple* tuple =
      rt_host_memory(ctx, 1, sizeof *tuple + type->field_count * sizeof(void*));
  if (tuple == NULL) return NULL;
  tuple->owner = ctx;
  tuple->type = type;
  return tuple;
}

static void rt_release_tuple(struct rt_tuple* tuple) {
  if (tuple == NULL) return;
  for (int i = 0; i < tuple->type->field_count; ++i) rt_release_array(tuple->fields[i]);
  free(tuple);
}

static bool rt_is_usable_tuple(struct futhark_context* ctx, const struct rt_tuple* tuple) {
  if (tuple != NULL && tuple->owner == ctx) return true;
  RT_REFUSE(ctx, "the tuple %s", tuple == NULL ? "is NULL" : "belongs to another context");
  return false;
}

// `out` is the address of a pointer of the caller's own type.
static void rt_hand_over(void* out, const void* object) { memcpy(out, &object, sizeof object); }

RT_OPTIONAL int rt_api_new_tuple(struct futhark_context* ctx, int type, void* out,
                                 const void* const* fields) {
  if (!rt_lock(ctx) || !rt_is_given(ctx, out, "out")) return rt_leave(ctx);
  struct rt_tuple* tuple = rt_allocate_tuple(ctx, type);
  for (int i = 0; tuple != NULL && i < tuple->type->field_count; ++i) {
    if (!rt_is_usable(ctx, fields[i], "a field")) break;
    tuple->fields[i] = (struct rt_array*)fields[i];
    ++tuple->fields[i]->references;
  }
  if (ctx->status == FUTHARK_SUCCESS) rt_hand_over(out, tuple);
  if (ctx->status != FUTHARK_SUCCESS) rt_release_tuple(tuple);
  return rt_leave(ctx);
}

RT_OPTIONAL int rt_api_project(struct futhark_context* ctx, void* out, const void* handle,
                               int field) {
  const struct rt_tuple* tuple = handle;
  if (rt_lock(ctx) && rt_is_given(ctx, out, "out") && rt_is_usable_tuple(ctx, tuple)) {
    ++tuple->fields[field]->references;
    rt_hand_over(out, tuple->fields[field]);
  }
  return rt_leave(ctx);
}

RT_OPTIONAL int rt_api_free_tuple(struct futhark_context* ctx, void* tuple) {
  if (rt_lock(ctx) && tuple != NULL && rt_is_usable_tuple(ctx, tuple)) rt_release_tuple(tuple);
  return rt_leave(ctx);
}

// Writes each field's shape and then its elements, and returns the length in bytes. With `to` NULL
// it only measures.
static size_t rt_serialise(struct futhark_context* ctx, const struct rt_tuple* tuple, char* to) {
  size_t length = 0;
  for (int i = 0; i < tuple->type->field_count; ++i) {
    const struct rt_array* field = tuple->fields[i];
    const size_t header = field->type->rank * sizeof(int64_t);
    if (to != NULL) {
      memcpy(to + length, field->shape, header);
      rt_download(ctx, to + length + header, field->address, field->bytes, field->type->name);
    }
    length += header + field->bytes;
  }
  return length;
}

RT_OPTIONAL int rt_api_store(struct futhark_context* ctx, const void* tuple, void** to,
                             size_t* length) {
  if (!rt_enter(ctx) || !rt_is_usable_tuple(ctx, tuple) || !rt_is_given(ctx, length, "n")) {
    return rt_leave(ctx);
  }
  const size_t needed = rt_serialise(ctx, tuple, NULL);
  char* bytes = to == NULL ? NULL : rt_host_memory(ctx, needed, 1);
  if (bytes != NULL) {
    rt_serialise(ctx, tuple, bytes);
    rt_wait(ctx, "the tuple");
  }
  if (ctx->status == FUTHARK_SUCCESS) {
    *length = needed;
    if (bytes != NULL && *to != NULL) memcpy(*to, bytes, needed);
    if (bytes != NULL && *to == NULL) *to = bytes;
  }
  if (to == NULL || *to != bytes) free(bytes);
  return rt_leave(ctx);
}

RT_OPTIONAL void* rt_api_restore(struct futhark_context* ctx, int type, const char* from) {
  struct rt_tuple* tuple =
      rt_enter(ctx) && rt_is_given(ctx, from, "p") ? rt_allocate_tuple(ctx, type) : NULL;
  for (int i = 0; tuple != NULL && i < tuple->type->field_count; ++i) {
    const int field_type = tuple->type->fields[i];
    int64_t shape[RT_MAX_RANK];
    const size_t header = rt_program.types[field_type].rank * sizeof *shape;
    memcpy(shape, from, header);
    tuple->fields[i] = rt_array_of(ctx, field_type, shape, from + header);
    if (tuple->fields[i] == NULL) break;
    from += header + tuple->fields[i]->bytes;
  }
  if (tuple != NULL && ctx->status != FUTHARK_SUCCESS) rt_release_tuple(tuple);
  return rt_leave(ctx) == FUTHARK_SUCCESS ? tuple : NULL;
}
