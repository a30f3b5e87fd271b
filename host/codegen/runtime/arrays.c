// Arrays of any type. The generator gives each type its own names for the rt_api functions.
#pragma once

#include "host/codegen/runtime/elements.c"
#include "host/codegen/runtime/globals.c"
#include "host/codegen/runtime/memory.c"

struct rt_array {
  struct futhark_context* owner;
  const struct rt_type* type;
  size_t references;
  int64_t shape[RT_MAX_RANK];
  size_t bytes;
  rt_address address;
  struct rt_block* block;  // NULL if the memory is the caller's.
  bool is_exposed;         // The caller has its address, and so may change it at any time.
  bool has_bounds;
  struct rt_range bounds;       // Holds every element.
  bool is_sorted, is_distinct;  // Whether it is known to be. Only if it has bounds.
  struct rt_snapshot globals;   // In a copy of a state: as they were when it was taken.
};

static void rt_release_array(struct rt_array* array) {
  if (array == NULL || --array->references != 0) return;
  rt_release_block(array->owner, array->block);
  free(array->globals.bytes);
  free(array);
}

// Makes an array's record, with no device memory yet.
static struct rt_array* rt_describe_array(struct futhark_context* ctx, int type_index,
                                          const int64_t* shape) {
  const struct rt_type* type = &rt_program.types[type_index];
  size_t bytes = 0;
  if (!rt_bytes_of(type, shape, &bytes)) {
    RT_REFUSE(ctx, "no array has the shape %s", rt_brackets(type->rank, shape).text);
    return NULL;
  }
  struct rt_array* array = rt_host_memory(ctx, 1, sizeof *array);
  if (array == NULL) return NULL;
  *array = (struct rt_array){.owner = ctx, .type = type, .references = 1, .bytes = bytes};
  memcpy(array->shape, shape, type->rank * sizeof *shape);
  return array;
}

static struct rt_array* rt_allocate_array(struct futhark_context* ctx, int type,
                                          const int64_t* shape, const char* tag) {
  struct rt_array* array = rt_describe_array(ctx, type, shape);
  if (array == NULL) return NULL;
  array->block = rt_allocate(ctx, array->bytes, tag);
  if (array->block != NULL) array->address = array->block->address;
  if (array->block != NULL) return array;
  free(array);
  return NULL;
}

// Returns a new array if filling it succeeded. Otherwise releases it and returns NULL.
static struct rt_array* rt_array_if(bool is_filled, struct rt_array* array) {
  if (!is_filled) rt_release_array(array);
  return is_filled ? array : NULL;
}

static rt_int rt_element_at(const struct rt_array* array, const char* data, size_t at) {
  const enum rt_element element = array->type->element;
  return rt_value_of(element, rt_load(data + at, rt_elements[element].size));
}

struct rt_placed_value {
  uint64_t value;
  size_t at;
};

static int rt_compare_placed(const void* first, const void* second) {
  const struct rt_placed_value* a = first;
  const struct rt_placed_value* b = second;
  if (a->value != b->value) return a->value < b->value ? -1 : 1;
  return (a->at > b->at) - (a->at < b->at);
}

// Finds the first element that is not negative and equals an earlier one. `pair` gets the offsets
// of both, or two zeros if there is none. Returns false if memory runs out.
static bool rt_find_repeat(struct futhark_context* ctx, const struct rt_array* array,
                           const char* data, size_t pair[2]) {
  const size_t size = rt_elements[array->type->element].size;
  struct rt_placed_value* values = rt_host_memory(ctx, array->bytes / size, sizeof *values);
  if (values == NULL) return false;
  size_t count = 0;
  for (size_t at = 0; at < array->bytes; at += size) {
    const rt_int value = rt_element_at(array, data, at);
    if (value >= 0) values[count++] = (struct rt_placed_value){(uint64_t)value, at};
  }
  qsort(values, count, sizeof *values, rt_compare_placed);
  pair[0] = pair[1] = 0;
  for (size_t i = 1; i < count; ++i) {
    if (values[i].value != values[i - 1].value) continue;
    if (pair[1] != 0 && pair[1] < values[i].at) continue;
    pair[0] = values[i - 1].at;
    pair[1] = values[i].at;
  }
  free(values);
  return true;
}

// Notes all that a buffer may ask of the elements. Returns false if memory runs out.
static bool rt_survey(struct futhark_context* ctx, struct rt_array* array, const char* data) {
  size_t repeat[2] = {0, 0};
  if (array->type->may_be_distinct && !rt_find_repeat(ctx, array, data, repeat)) return false;
  array->is_distinct = array->type->may_be_distinct && repeat[1] == 0;
  array->is_sorted = true;
  for (size_t at = 0; at < array->bytes; at += rt_elements[array->type->element].size) {
    const rt_int value = rt_element_at(array, data, at);
    if (at != 0 && value < array->bounds.most) array->is_sorted = false;
    if (at == 0 || value < array->bounds.least) array->bounds.least = value;
    if (at == 0 || value > array->bounds.most) array->bounds.most = value;
  }
  array->has_bounds = true;
  return true;
}

// Uploads the data. If the type's elements may be limited, it also surveys them, which saves a
// later call from reading the array back. It surveys a copy, since the
// caller's memory may change before an asynchronous upload reads it.
static bool rt_fill_array(struct futhark_context* ctx, struct rt_array* array, const void* data) {
  const char* what = array->type->name;
  if (array->bytes == 0) return true;
  if (data == NULL) return RT_REFUSE(ctx, "the data of a new %s is NULL", what);
  if (!array->type->may_be_limited) return rt_upload(ctx, array->address, data, array->bytes, what);
  const char* copy = rt_stage(ctx, data, array->bytes);
  return copy != NULL && rt_survey(ctx, array, copy) &&
         rt_upload(ctx, array->address, copy, array->bytes, what);
}

static struct rt_array* rt_array_of(struct futhark_context* ctx, int type, const int64_t* shape,
                                    const void* data) {
  struct rt_array* array = rt_allocate_array(ctx, type, shape, rt_program.types[type].name);
  return rt_array_if(array != NULL && rt_fill_array(ctx, array, data), array);
}

static bool rt_is_usable(struct futhark_context* ctx, const struct rt_array* array,
                         const char* what) {
  if (array != NULL && array->owner == ctx) return true;
  RT_REFUSE(ctx, "%s %s", what, array == NULL ? "is NULL" : "belongs to another context");
  return false;
}

static bool rt_locate(struct futhark_context* ctx, const struct rt_array* array,
                      const int64_t* index, rt_address* address) {
  const int rank = array->type->rank;
  rt_address element = 0;
  for (int i = 0; i < rank; ++i) {
    if (index[i] < 0 || index[i] >= array->shape[i]) {
      return RT_REFUSE(ctx, "the index %s is outside the shape %s", rt_brackets(rank, index).text,
                       rt_brackets(rank, array->shape).text);
    }
    element = element * array->shape[i] + index[i];
  }
  *address = array->address + element * rt_elements[array->type->element].size;
  return true;
}

RT_OPTIONAL void* rt_api_new(struct futhark_context* ctx, int type, const int64_t* shape,
                             const void* data) {
  struct rt_array* array = rt_enter(ctx) ? rt_array_of(ctx, type, shape, data) : NULL;
  rt_leave(ctx);
  return array;
}

RT_OPTIONAL void* rt_api_new_raw(struct futhark_context* ctx, int type, const int64_t* shape,
                                 rt_address address) {
  struct rt_array* array = rt_lock(ctx) ? rt_describe_array(ctx, type, shape) : NULL;
  if (array != NULL) {
    array->address = address;
    array->is_exposed = true;
    array = rt_array_if(address != 0 || array->bytes == 0 ||
                            RT_REFUSE(ctx, "the address of a new %s is NULL", array->type->name),
                        array);
  }
  rt_leave(ctx);
  return array;
}

RT_OPTIONAL int rt_api_free(struct futhark_context* ctx, void* array) {
  if (rt_lock(ctx) && array != NULL && rt_is_usable(ctx, array, "the array")) {
    rt_release_array(array);
  }
  return rt_leave(ctx);
}

RT_OPTIONAL const int64_t* rt_api_shape(struct futhark_context* ctx, const void* handle) {
  const struct rt_array* array = handle;
  const bool is_given = rt_lock(ctx) && rt_is_given(ctx, array, "the array");
  rt_leave(ctx);
  return is_given ? array->shape : NULL;
}

RT_OPTIONAL int rt_api_values(struct futhark_context* ctx, const void* handle, void* data) {
  const struct rt_array* array = handle;
  if (rt_enter(ctx) && rt_is_usable(ctx, array, "the array") &&
      (array->bytes == 0 || rt_is_given(ctx, data, "data"))) {
    rt_download(ctx, data, array->address, array->bytes, array->type->name);
  }
  return rt_leave(ctx);
}

RT_OPTIONAL rt_address rt_api_values_raw(struct futhark_context* ctx, void* handle) {
  struct rt_array* array = handle;
  const bool is_usable = rt_lock(ctx) && rt_is_usable(ctx, array, "the array");
  if (is_usable) array->is_exposed = true;
  rt_leave(ctx);
  return is_usable ? array->address : 0;
}

RT_OPTIONAL int rt_api_index(struct futhark_context* ctx, void* out, const void* handle,
                             const int64_t* index) {
  const struct rt_array* array = handle;
  rt_address address = 0;
  if (rt_enter(ctx) && rt_is_usable(ctx, array, "the array") && rt_is_given(ctx, out, "out") &&
      rt_locate(ctx, array, index, &address)) {
    rt_download(ctx, out, address, rt_elements[array->type->element].size, array->type->name);
  }
  return rt_leave(ctx);
}
