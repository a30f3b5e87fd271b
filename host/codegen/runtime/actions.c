// The server's commands that make, change or drop something. Each gets the words after its name,
// of which protocol.c has checked the number.
#pragma once

#include "host/codegen/runtime/variables.c"

static bool rt_do_restore(struct rt_server* server, int count, char** words) {
  struct futhark_context* ctx = server->ctx;
  if (count % 2 == 0) return RT_OBJECT(ctx, "variable '%s' has no type", words[count - 1]);
  FILE* file = fopen(words[0], "rb");
  if (file == NULL) return RT_OBJECT(ctx, "cannot read '%s': %s", words[0], strerror(errno));
  struct rt_reader reader = rt_reader_of(file);
  bool is_read = true;
  for (int i = 1; is_read && i < count; i += 2) {
    const struct rt_type* type = rt_type_named(server, words[i + 1]);
    struct rt_value* value = type != NULL ? rt_declare(server, words[i]) : NULL;
    is_read = value != NULL && rt_read_value(ctx, &reader, rt_index_of(type), words[i], value);
  }
  is_read = is_read && rt_expect_end(ctx, &reader);
  fclose(file);
  return is_read;
}

// Whether `store` may write this path. It must not overwrite a file that the command line uses,
// except that a state's --in file may take one value of that state's type, as its next checkpoint.
static bool rt_may_store(struct rt_server* server, const char* path,
                         const struct rt_fetched* fetched) {
  struct rt_use use = {.is_written = true, .state = -1};
  if (!rt_find_place_to_write(path, &use.place)) {
    return RT_OBJECT(server->ctx, "cannot write '%s': %s", path, strerror(errno));
  }
  const struct rt_use* clash = rt_find_clash(server->uses, &use);
  if (clash != NULL && clash->state >= 0 && fetched->count == 1 &&
      rt_index_of(fetched->values[0].tensor.type) == rt_program.kept[clash->state].type) {
    use.state = clash->state;
    clash = rt_find_clash(server->uses, &use);
  }
  return clash == NULL ||
         RT_OBJECT(server->ctx, "%s uses '%s', so store will not overwrite it", clash->user, path);
}

static bool rt_store(struct rt_server* server, const char* path, const struct rt_fetched* fetched) {
  struct rt_saving saving;
  rt_begin_saving(&saving);
  FILE* file = rt_open_output(&saving, path);
  for (size_t i = 0; i < fetched->count; ++i) rt_save_value(file, &fetched->values[i]);
  return rt_end_saving(&saving) || RT_OBJECT(server->ctx, "%s", saving.error);
}

static bool rt_do_store(struct rt_server* server, int count, char** words) {
  struct rt_fetched fetched = {0, NULL};
  bool is_stored = true;
  for (int i = 1; is_stored && i < count; ++i) {
    const struct rt_value* value = rt_variable_named(server, words[i]);
    is_stored = value != NULL && rt_fetch(server->ctx, value, &fetched);
  }
  is_stored =
      is_stored && rt_may_store(server, words[0], &fetched) && rt_store(server, words[0], &fetched);
  rt_free_fetched(&fetched);
  return is_stored;
}

static bool rt_project(struct rt_server* server, const struct rt_value* tuple, int field,
                       struct rt_value* value) {
  value->type = &rt_program.types[tuple->type->fields[field]];
  return rt_api_project(server->ctx, &value->object, tuple->object, field) == 0;
}

// Futhark's protocol has two dialects of `call`. The newer names one result, and the older names
// each output.
static bool rt_do_call(struct rt_server* server, int count, char** words) {
  const struct rt_entry* entry = rt_find_entry(server, words[0]);
  if (entry == NULL) return false;
  const int argument_count = entry->input_count + entry->param_count;
  const int result_count = count - 1 - argument_count;
  if (result_count != 1 && result_count != entry->output_count) {
    return RT_OBJECT(server->ctx, "%s takes a result and %d inputs, but there are %d names",
                     entry->name, argument_count, count - 1);
  }
  const void** arguments = rt_host_memory(server->ctx, argument_count, sizeof *arguments);
  bool is_called = arguments != NULL;
  for (int i = 0; is_called && i < argument_count; ++i) {
    const struct rt_value* value = rt_variable_of_type(
        server, words[1 + result_count + i], entry->operands[entry->output_count + i].type);
    is_called = value != NULL;
    if (is_called) arguments[i] = rt_as_argument(value);
  }
  for (int i = 0; is_called && i < result_count; ++i) is_called = rt_declare(server, words[1 + i]);
  struct rt_value whole = {NULL, 0, NULL};
  struct rt_value* result = is_called && result_count == 1 ? &server->newest->value : &whole;
  int64_t microseconds = 0;
  is_called = is_called && rt_timed_call(server->ctx, (int)(entry - rt_program.entries), arguments,
                                         result, &microseconds);
  for (int i = 0; is_called && result == &whole && i < result_count; ++i) {
    is_called = rt_project(server, &whole, i, &(*rt_link_to(server, words[1 + i]))->value);
  }
  rt_free_value(server->ctx, &whole);
  free(arguments);
  if (is_called) fprintf(server->out, "runtime: %lld\n", (long long)microseconds);
  return is_called;
}

static bool rt_do_free(struct rt_server* server, int count, char** words) {
  for (int i = 0; i < count; ++i) {
    if (rt_variable_named(server, words[i]) == NULL) return false;
  }
  for (int i = 0; i < count; ++i) {
    struct rt_variable** link = rt_link_to(server, words[i]);
    if (*link != NULL) rt_unlink(server, link);
  }
  return true;
}

static bool rt_do_rename(struct rt_server* server, int count, char** words) {
  (void)count;
  struct rt_value* from = rt_variable_named(server, words[0]);
  struct rt_value* to = from != NULL ? rt_declare(server, words[1]) : NULL;
  if (to == NULL) return false;
  *to = *from;
  from->type = NULL;
  rt_unlink(server, rt_link_to(server, words[0]));
  return true;
}

static bool rt_do_set_tuning_param(struct rt_server* server, int count, char** words) {
  (void)count;
  const int index = rt_tunable_named(words[0]);
  int64_t value = 0;
  if (index < 0) return RT_OBJECT(server->ctx, "the plan has no tunable '%s'", words[0]);
  return (rt_parse_count(words[1], &value) &&
          futhark_context_config_set_tuning_param(server->ctx->cfg, words[0], value) == 0) ||
         RT_OBJECT(server->ctx, "%s is a %s, so it cannot be %s", words[0],
                   rt_program.tunables[index].class_name, words[1]);
}

static bool rt_do_project(struct rt_server* server, int count, char** words) {
  (void)count;
  const struct rt_value* tuple = rt_variable_of_kind(server, words[1], RT_TUPLE);
  int64_t field = 0;
  if (tuple == NULL) return false;
  if (!rt_parse_count(words[2], &field) || field < 0 || field >= tuple->type->field_count) {
    return RT_OBJECT(server->ctx, "%s has no field '%s'", tuple->type->name, words[2]);
  }
  struct rt_value* value = rt_declare(server, words[0]);
  return value != NULL && rt_project(server, tuple, (int)field, value);
}

static bool rt_do_new(struct rt_server* server, int count, char** words) {
  const struct rt_type* type = rt_type_named(server, words[1]);
  if (!rt_is_of_kind(server, type, RT_TUPLE)) return false;
  if (count - 2 != type->field_count) {
    return RT_OBJECT(server->ctx, "%s has %d fields", type->name, type->field_count);
  }
  const void** fields = rt_host_memory(server->ctx, type->field_count, sizeof *fields);
  bool is_made = fields != NULL;
  for (int i = 0; is_made && i < type->field_count; ++i) {
    const struct rt_value* field = rt_variable_of_type(server, words[2 + i], type->fields[i]);
    is_made = field != NULL;
    if (is_made) fields[i] = field->object;
  }
  struct rt_value* value = is_made ? rt_declare(server, words[0]) : NULL;
  is_made = value && rt_api_new_tuple(server->ctx, rt_index_of(type), &value->object, fields) == 0;
  if (is_made) value->type = type;
  free(fields);
  return is_made;
}

// Parses an index or a shape: one number for each dimension of `type`.
static bool rt_parse_sizes(struct rt_server* server, const struct rt_type* type, int count,
                           char** words, int64_t* sizes) {
  if (count != type->rank) {
    return RT_OBJECT(server->ctx, "%s takes %d numbers, not %d", type->name, type->rank, count);
  }
  for (int i = 0; i < count; ++i) {
    if (rt_parse_count(words[i], &sizes[i])) continue;
    return RT_OBJECT(server->ctx, "'%s' is not a whole number", words[i]);
  }
  return true;
}

static bool rt_do_index(struct rt_server* server, int count, char** words) {
  const struct rt_value* array = rt_variable_of_kind(server, words[1], RT_ARRAY);
  int64_t index[RT_MAX_RANK];
  if (!array || !rt_parse_sizes(server, array->type, count - 2, words + 2, index)) return false;
  struct rt_value* value = rt_declare(server, words[0]);
  if (value == NULL) return false;
  value->type = &rt_program.types[array->type->element];
  return rt_api_index(server->ctx, &value->bits, array->object, index) == 0 &&
         futhark_context_sync(server->ctx) == 0;
}

static bool rt_do_set(struct rt_server* server, int count, char** words) {
  struct futhark_context* ctx = server->ctx;
  const struct rt_value* value = rt_variable_of_kind(server, words[0], RT_ARRAY);
  const struct rt_value* element =
      value != NULL ? rt_variable_of_type(server, words[1], value->type->element) : NULL;
  int64_t index[RT_MAX_RANK];
  if (!element || !rt_parse_sizes(server, value->type, count - 2, words + 2, index)) return false;
  struct rt_array* array = value->object;
  rt_address address = 0;
  if (rt_enter(ctx) && rt_locate(ctx, array, index, &address)) {
    array->has_bounds = false;
    rt_upload(ctx, address, &element->bits, rt_elements[array->type->element].size,
              array->type->name);
  }
  return rt_leave(ctx) == 0 && futhark_context_sync(ctx) == 0;
}

static bool rt_do_new_array(struct rt_server* server, int count, char** words) {
  struct rt_tensor tensor = {.type = rt_type_named(server, words[1])};
  if (!rt_is_of_kind(server, tensor.type, RT_ARRAY)) return false;
  const int rank = count - 2 < tensor.type->rank ? count - 2 : tensor.type->rank;
  const size_t size = rt_elements[tensor.type->element].size;
  const size_t given = count - 2 - rank;
  if (!rt_parse_sizes(server, tensor.type, rank, words + 2, tensor.shape)) return false;
  if (!rt_bytes_of(tensor.type, tensor.shape, &tensor.bytes) || tensor.bytes != given * size) {
    return RT_OBJECT(server->ctx, "%zu values do not make the shape %s", given,
                     rt_brackets(rank, tensor.shape).text);
  }
  tensor.data = rt_host_memory(server->ctx, given, size);
  bool is_made = tensor.data != NULL;
  for (size_t i = 0; is_made && i < given; ++i) {
    const struct rt_value* element =
        rt_variable_of_type(server, words[2 + rank + i], tensor.type->element);
    is_made = element != NULL;
    if (is_made) memcpy(tensor.data + i * size, &element->bits, size);
  }
  struct rt_value* value = is_made ? rt_declare(server, words[0]) : NULL;
  is_made = value != NULL && rt_value_of_tensor(server->ctx, &tensor, value);
  free(tensor.data);
  return is_made;
}

static bool rt_do_set_kept(struct rt_server* server, int count, char** words) {
  (void)count;
  const int kept = rt_kept_named(words[0]);
  if (kept < 0) return RT_OBJECT(server->ctx, "the plan has no weight or state '%s'", words[0]);
  const struct rt_value* value = rt_variable_of_type(server, words[1], rt_program.kept[kept].type);
  return value != NULL && rt_api_set(server->ctx, kept, value->object) == 0;
}

static bool rt_do_get_state(struct rt_server* server, int count, char** words) {
  (void)count;
  const int kept = rt_kept_named(words[1]);
  if (kept < 0 || !rt_is_state(kept)) {
    return RT_OBJECT(server->ctx, "the plan has no state '%s'", words[1]);
  }
  struct rt_value* value = rt_declare(server, words[0]);
  if (value == NULL) return false;
  value->type = &rt_program.types[rt_program.kept[kept].type];
  return rt_api_get_state(server->ctx, kept, &value->object) == 0;
}
