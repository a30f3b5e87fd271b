// The server's variables, and the look-ups that its commands share.
#pragma once

#include "host/codegen/runtime/saving.c"
#include "host/codegen/runtime/values.c"

struct rt_variable {
  struct rt_variable* older;
  struct rt_value value;
  char name[];
};

struct rt_server {
  struct futhark_context* ctx;
  FILE* out;
  const struct rt_use* uses;  // The files that `store` must leave alone.
  struct rt_variable* newest;
  int fresh;  // How many the command in progress has made. They go if it fails.
};

// Returns the link to the variable of that name. If there is none, that is the NULL link at the
// list's end.
static struct rt_variable** rt_link_to(struct rt_server* server, const char* name) {
  struct rt_variable** link = &server->newest;
  while (*link != NULL && strcmp((*link)->name, name) != 0) link = &(*link)->older;
  return link;
}

static void rt_unlink(struct rt_server* server, struct rt_variable** link) {
  struct rt_variable* variable = *link;
  *link = variable->older;
  rt_free_value(server->ctx, &variable->value);
  free(variable);
}

// Makes a new variable. It has no type and cannot be read until the command gives it a value.
static struct rt_value* rt_declare(struct rt_server* server, const char* name) {
  if (*rt_link_to(server, name) != NULL) {
    RT_OBJECT(server->ctx, "there is a variable '%s' already", name);
    return NULL;
  }
  const size_t size = strlen(name) + 1;
  struct rt_variable* variable = rt_host_memory(server->ctx, 1, sizeof *variable + size);
  if (variable == NULL) return NULL;
  memcpy(variable->name, name, size);
  variable->older = server->newest;
  server->newest = variable;
  ++server->fresh;
  return &variable->value;
}

static struct rt_value* rt_variable_named(struct rt_server* server, const char* name) {
  struct rt_variable* variable = *rt_link_to(server, name);
  if (variable != NULL && variable->value.type != NULL) return &variable->value;
  RT_OBJECT(server->ctx, "there is no variable '%s'", name);
  return NULL;
}

static struct rt_value* rt_variable_of_type(struct rt_server* server, const char* name, int type) {
  struct rt_value* value = rt_variable_named(server, name);
  if (value == NULL || value->type == &rt_program.types[type]) return value;
  RT_OBJECT(server->ctx, "'%s' is %s, not %s", name, value->type->name,
            rt_program.types[type].name);
  return NULL;
}

// As the protocol names them.
static const char* const rt_kind_names[] = {"primitive", "array", "record"};

static bool rt_is_of_kind(struct rt_server* server, const struct rt_type* type, enum rt_kind kind) {
  if (type == NULL) return false;
  return type->kind == kind ||
         RT_OBJECT(server->ctx, "%s is not of the kind %s", type->name, rt_kind_names[kind]);
}

static struct rt_value* rt_variable_of_kind(struct rt_server* server, const char* name,
                                            enum rt_kind kind) {
  struct rt_value* value = rt_variable_named(server, name);
  return value != NULL && rt_is_of_kind(server, value->type, kind) ? value : NULL;
}

static const struct rt_type* rt_type_named(struct rt_server* server, const char* name) {
  for (int i = 0; i < rt_program.type_count; ++i) {
    if (strcmp(rt_program.types[i].name, name) == 0) return &rt_program.types[i];
  }
  RT_OBJECT(server->ctx, "there is no type '%s'", name);
  return NULL;
}

static const struct rt_entry* rt_find_entry(struct rt_server* server, const char* name) {
  const int index = rt_entry_named(name);
  if (index < 0) RT_OBJECT(server->ctx, "there is no entry point '%s'", name);
  return index < 0 ? NULL : &rt_program.entries[index];
}

// Carries out a command, given the words after its name. If it fails, the context has the reason.
typedef bool rt_handler(struct rt_server* server, int count, char** words);
