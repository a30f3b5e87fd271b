// Values of any type, for the executable and the server, which know types only from the tables.
#pragma once

#include <time.h>

#include "host/codegen/runtime/checkpoints.c"
#include "host/codegen/runtime/library.c"

struct rt_value {
  const struct rt_type* type;  // NULL until it holds something.
  uint64_t bits;               // Of a scalar.
  void* object;                // An array or a tuple.
};

static int rt_index_of(const struct rt_type* type) { return (int)(type - rt_program.types); }

// This and rt_kept_named return an index, or -1 if nothing has that name.
static int rt_entry_named(const char* name) {
  int index = rt_program.entry_count - 1;
  while (index >= 0 && strcmp(rt_program.entries[index].name, name) != 0) --index;
  return index;
}

static int rt_kept_named(const char* name) {
  int index = rt_program.kept_count - 1;
  while (index >= 0 && strcmp(rt_program.kept[index].name, name) != 0) --index;
  return index;
}

// Objects to a command or an input, outside any API call. The failure is then reported as the
// library's are. It yields false.
#define RT_OBJECT(ctx, ...) ((ctx)->status = FUTHARK_SUCCESS, RT_REFUSE(ctx, __VA_ARGS__))

static void rt_free_value(struct futhark_context* ctx, struct rt_value* value) {
  if (value->type != NULL && value->type->kind == RT_ARRAY) rt_api_free(ctx, value->object);
  if (value->type != NULL && value->type->kind == RT_TUPLE) rt_api_free_tuple(ctx, value->object);
  *value = (struct rt_value){NULL, 0, NULL};
}

// Uploads a tensor and waits, so that the tensor may be freed. The caller frees the value even if
// this fails.
static bool rt_value_of_tensor(struct futhark_context* ctx, const struct rt_tensor* tensor,
                               struct rt_value* value) {
  *value = (struct rt_value){tensor->type, 0, NULL};
  if (tensor->type->kind == RT_SCALAR) {
    value->bits = rt_load(tensor->data, tensor->bytes);
    return true;
  }
  value->object = rt_api_new(ctx, rt_index_of(tensor->type), tensor->shape, tensor->data);
  return value->object != NULL && futhark_context_sync(ctx) == 0;
}

// A tuple is its fields in turn. The caller frees the value even if this fails.
static bool rt_read_value(struct futhark_context* ctx, struct rt_reader* reader, int type_index,
                          const char* what, struct rt_value* value) {
  const struct rt_type* type = &rt_program.types[type_index];
  if (type->kind == RT_TUPLE) {
    struct rt_tuple* tuple = rt_allocate_tuple(ctx, type_index);
    *value = (struct rt_value){type, 0, tuple};
    for (int i = 0; tuple != NULL && i < type->field_count; ++i) {
      struct rt_value field = {NULL, 0, NULL};
      const bool is_read = rt_read_value(ctx, reader, type->fields[i], what, &field);
      tuple->fields[i] = field.object;
      if (!is_read) return false;
    }
    return tuple != NULL;
  }
  struct rt_tensor tensor;
  if (!rt_read_tensor(reader, type, &tensor)) {
    return RT_OBJECT(ctx, "cannot read %s : %s: %s", what, type->name, reader->error);
  }
  const bool is_made = rt_value_of_tensor(ctx, &tensor, value);
  free(tensor.data);
  struct rt_array* array = value->object;
  return is_made && (array == NULL || rt_read_snapshot(reader, &array->globals) ||
                     RT_OBJECT(ctx, "cannot read %s : %s: %s", what, type->name, reader->error));
}

static bool rt_expect_end(struct futhark_context* ctx, struct rt_reader* reader) {
  return rt_read_end(reader) || RT_OBJECT(ctx, "there are too many values: %s", reader->error);
}

// All that is to be written is fetched first, so that a driver's failure writes nothing.
struct rt_fetched {
  size_t count;
  struct rt_fetched_value {
    struct rt_tensor tensor;
    struct rt_snapshot globals;  // The array's own, so it lasts only as long.
  } * values;
};

static void rt_free_fetched(struct rt_fetched* fetched) {
  for (size_t i = 0; i < fetched->count; ++i) free(fetched->values[i].tensor.data);
  free(fetched->values);
}

static bool rt_fetch(struct futhark_context* ctx, const struct rt_value* value,
                     struct rt_fetched* fetched) {
  const struct rt_type* type = value->type;
  if (type->kind == RT_TUPLE) {
    const struct rt_tuple* tuple = value->object;
    for (int i = 0; i < type->field_count; ++i) {
      struct rt_array* field = tuple->fields[i];
      if (!rt_fetch(ctx, &(struct rt_value){field->type, 0, field}, fetched)) return false;
    }
    return true;
  }
  struct rt_fetched_value* values = realloc(fetched->values, (fetched->count + 1) * sizeof *values);
  if (values == NULL) return rt_out_of_memory(ctx);
  fetched->values = values;
  struct rt_fetched_value* added = &values[fetched->count++];
  struct rt_tensor* tensor = &added->tensor;
  *added = (struct rt_fetched_value){.tensor.type = type};
  if (type->kind == RT_ARRAY) {
    const struct rt_array* array = value->object;
    memcpy(tensor->shape, array->shape, sizeof tensor->shape);
    added->globals = array->globals;
  }
  rt_bytes_of(type, tensor->shape, &tensor->bytes);
  tensor->data = rt_host_memory(ctx, tensor->bytes, 1);
  if (tensor->data == NULL) return false;
  if (type->kind == RT_SCALAR) return memcpy(tensor->data, &value->bits, tensor->bytes) != NULL;
  return rt_api_values(ctx, value->object, tensor->data) == 0 && futhark_context_sync(ctx) == 0;
}

// `file` is NULL if the saving has failed already.
static void rt_save_value(FILE* file, const struct rt_fetched_value* value) {
  if (file == NULL) return;
  rt_write_tensor(file, &value->tensor, true);
  rt_write_snapshot(file, &value->globals);
}

// The value as rt_api_call takes it: a scalar's address, or the array.
static const void* rt_as_argument(const struct rt_value* value) {
  return value->type->kind == RT_SCALAR ? &value->bits : value->object;
}

static int64_t rt_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// The time is that of the call and the wait for it. The caller frees the result even if this fails.
static bool rt_timed_call(struct futhark_context* ctx, int entry, const void* const* arguments,
                          struct rt_value* result, int64_t* microseconds) {
  *result = (struct rt_value){&rt_program.types[rt_program.entries[entry].result], 0, NULL};
  if (futhark_context_sync(ctx) != 0) return false;
  const int64_t start = rt_microseconds();
  if (rt_api_call(ctx, entry, &result->object, arguments) != 0) return false;
  const bool has_run = futhark_context_sync(ctx) == 0;
  *microseconds = rt_microseconds() - start;
  if (!has_run) rt_spoil_states(ctx, entry);
  return has_run;
}

static void rt_print_error(struct futhark_context* ctx, FILE* out) {
  char* message = futhark_context_get_error(ctx);
  fprintf(out, "%s\n", message != NULL ? message : "the host is out of memory");
  free(message);
}
