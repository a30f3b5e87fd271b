// The server's commands that only ask about the program.
#pragma once

#include "host/codegen/runtime/variables.c"

// Prints a line. Always returns true, so that it can end a chain of &&.
static bool rt_say(struct rt_server* server, const char* line) {
  fprintf(server->out, "%s\n", line);
  return true;
}

// A command whose only argument, if it has one, is a name to look up.
typedef bool rt_query(struct rt_server* server, const char* name);

static bool rt_query_entry_points(struct rt_server* server, const char* unused) {
  (void)unused;
  for (int i = 0; i < rt_program.entry_count; ++i) rt_say(server, rt_program.entries[i].name);
  return true;
}

static bool rt_query_types(struct rt_server* server, const char* unused) {
  (void)unused;
  for (int i = 0; i < rt_program.type_count; ++i) rt_say(server, rt_program.types[i].name);
  return true;
}

static bool rt_query_kept(struct rt_server* server, const char* unused) {
  (void)unused;
  for (int i = 0; i < rt_program.kept_count; ++i) {
    fprintf(server->out, "%s %s %s\n", rt_is_state(i) ? "state" : "weight", rt_program.kept[i].name,
            rt_program.types[rt_program.kept[i].type].name);
  }
  return true;
}

static bool rt_say_types(struct rt_server* server, const struct rt_named* operands, int first,
                         int count) {
  for (int i = 0; i < count; ++i) rt_say(server, rt_program.types[operands[first + i].type].name);
  return true;
}

static bool rt_query_inputs(struct rt_server* server, const char* name) {
  const struct rt_entry* entry = rt_find_entry(server, name);
  return entry != NULL && rt_say_types(server, entry->operands, entry->output_count,
                                       entry->input_count + entry->param_count);
}

static bool rt_query_outputs(struct rt_server* server, const char* name) {
  const struct rt_entry* entry = rt_find_entry(server, name);
  return entry != NULL && rt_say_types(server, entry->operands, 0, entry->output_count);
}

static bool rt_query_output(struct rt_server* server, const char* name) {
  const struct rt_entry* entry = rt_find_entry(server, name);
  return entry != NULL && rt_say(server, rt_program.types[entry->result].name);
}

static bool rt_query_attributes(struct rt_server* server, const char* name) {
  return rt_find_entry(server, name) != NULL;
}

static bool rt_query_tuning_params(struct rt_server* server, const char* name) {
  if (rt_find_entry(server, name) == NULL) return false;
  for (int i = 0; i < rt_program.tunable_count; ++i) rt_say(server, rt_program.tunables[i].name);
  return true;
}

static bool rt_query_tuning_param_class(struct rt_server* server, const char* name) {
  const int index = rt_tunable_named(name);
  return index < 0 ? RT_OBJECT(server->ctx, "the plan has no tunable '%s'", name)
                   : rt_say(server, rt_program.tunables[index].class_name);
}

static bool rt_query_type(struct rt_server* server, const char* name) {
  const struct rt_value* value = rt_variable_named(server, name);
  return value != NULL && rt_say(server, value->type->name);
}

static bool rt_query_shape(struct rt_server* server, const char* name) {
  const struct rt_value* value = rt_variable_of_kind(server, name, RT_ARRAY);
  for (int i = 0; value != NULL && i < value->type->rank; ++i) {
    rt_say(server, rt_decimal(rt_api_shape(server->ctx, value->object)[i]).text);
  }
  return value != NULL;
}

static bool rt_query_kind(struct rt_server* server, const char* name) {
  const struct rt_type* type = rt_type_named(server, name);
  return type != NULL && rt_say(server, rt_kind_names[type->kind]);
}

static bool rt_query_rank(struct rt_server* server, const char* name) {
  const struct rt_type* type = rt_type_named(server, name);
  return rt_is_of_kind(server, type, RT_ARRAY) && rt_say(server, rt_decimal(type->rank).text);
}

static bool rt_query_elemtype(struct rt_server* server, const char* name) {
  const struct rt_type* type = rt_type_named(server, name);
  return rt_is_of_kind(server, type, RT_ARRAY) && rt_say(server, rt_elements[type->element].name);
}

static bool rt_query_fields(struct rt_server* server, const char* name) {
  const struct rt_type* type = rt_type_named(server, name);
  if (!rt_is_of_kind(server, type, RT_TUPLE)) return false;
  for (int i = 0; i < type->field_count; ++i) {
    fprintf(server->out, "%d %s\n", i, rt_program.types[type->fields[i]].name);
  }
  return true;
}

static bool rt_query_report(struct rt_server* server, const char* unused) {
  (void)unused;
  char* report = futhark_context_report(server->ctx);
  const bool is_said = report != NULL && rt_say(server, report);
  free(report);
  return is_said;
}
