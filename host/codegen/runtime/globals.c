// Saves and restores the kernels' __device__ variables, which are called globals here.
//
// A snapshot has two fields, a name and a value, for each global that is not as it was loaded. So
// tables that nothing writes take no room, and an empty snapshot means the first values.
#pragma once

#include <ctype.h>

#include "host/codegen/runtime/copies.c"
#include "host/codegen/runtime/fields.c"
#include "host/codegen/runtime/modules.c"

struct rt_loaded_global {
  rt_address address;
  size_t bytes;
  char* first_value;
};

struct rt_snapshot {
  char* bytes;  // From malloc. NULL if there is no snapshot, which differs from an empty one.
  size_t size;
};

static bool rt_load_global(struct futhark_context* ctx, const struct rt_global* global,
                           struct rt_loaded_global* loaded) {
  if (!rt_load_module(ctx, global->module, "loading variable", global->name)) return false;
  const unsigned result = ctx->driver.call_cuModuleGetGlobal(
      &loaded->address, &loaded->bytes, ctx->modules[global->module], global->symbol);
  // An experiment's edited source may no longer have the variable.
  const bool is_gone = result == RT_CUDA_ERROR_NOT_FOUND && ctx->cfg->modules != rt_program.modules;
  if (!is_gone && !rt_check_loading(ctx, result, "cuModuleGetGlobal", global->module,
                                    "loading variable", global->name)) {
    return false;
  }
  loaded->first_value = rt_host_memory(ctx, loaded->bytes, 1);
  return loaded->first_value != NULL &&
         rt_download(ctx, loaded->first_value, loaded->address, loaded->bytes, global->name);
}

static bool rt_load_globals(struct futhark_context* ctx) {
  if (ctx->cfg->global_count == 0) return true;
  ctx->globals = rt_host_memory(ctx, ctx->cfg->global_count, sizeof *ctx->globals);
  if (ctx->globals == NULL) return false;
  for (int i = 0; i < ctx->cfg->global_count; ++i) {
    if (!rt_load_global(ctx, &ctx->cfg->globals[i], &ctx->globals[i])) return false;
  }
  return rt_wait(ctx, "the __device__ variables");
}

static void rt_free_globals(struct futhark_context* ctx) {
  for (int i = 0; ctx->globals != NULL && i < ctx->cfg->global_count; ++i) {
    free(ctx->globals[i].first_value);
  }
  free(ctx->globals);
}

// Addresses differ from one context to the next. So for each pointer that the loader filled in, a
// snapshot holds its distance from its first value. `sign` is -1 to make that distance from a
// pointer, and 1 to make the pointer again.
static void rt_rebase_pointers(const struct futhark_context* ctx, int index, char* value,
                               int sign) {
  const struct rt_global* global = &ctx->cfg->globals[index];
  const struct rt_loaded_global* loaded = &ctx->globals[index];
  for (int i = 0; i < global->pointer_count; ++i) {
    const size_t at = global->pointers[i];
    rt_address pointer = 0;
    rt_address first = 0;
    if (at + sizeof pointer > loaded->bytes) continue;
    memcpy(&pointer, value + at, sizeof pointer);
    memcpy(&first, loaded->first_value + at, sizeof first);
    pointer += sign * first;
    memcpy(value + at, &pointer, sizeof pointer);
  }
}

// Saves the globals that have changed, which waits for the GPU. The caller frees the bytes even if
// this fails.
static bool rt_take_snapshot(struct futhark_context* ctx, struct rt_snapshot* snapshot) {
  for (int i = 0; i < ctx->cfg->global_count; ++i) {
    const struct rt_loaded_global* loaded = &ctx->globals[i];
    const char* name = ctx->cfg->globals[i].name;
    const size_t room =
        RT_FIELD_HEADER_BYTES + strlen(name) + RT_FIELD_HEADER_BYTES + loaded->bytes;
    char* grown = realloc(snapshot->bytes, snapshot->size + room);
    if (grown == NULL) return rt_out_of_memory(ctx);
    snapshot->bytes = grown;
    char* field = rt_put_field(grown + snapshot->size, name, strlen(name));
    char* value = field + RT_FIELD_HEADER_BYTES;
    if (!rt_download(ctx, value, loaded->address, loaded->bytes, name) || !rt_wait(ctx, name)) {
      return false;
    }
    if (memcmp(value, loaded->first_value, loaded->bytes) == 0) continue;
    rt_rebase_pointers(ctx, i, value, -1);
    snapshot->size = rt_put_field(field, value, loaded->bytes) - grown;
  }
  return true;
}

// Points each of `values` that the snapshot names at its bytes there.
static bool rt_parse_snapshot(struct futhark_context* ctx, struct rt_blob rest,
                              const char** values) {
  while (rest.size != 0) {
    struct rt_blob name;
    struct rt_blob value;
    if (!rt_next_field(&rest, &name) || !rt_next_field(&rest, &value)) {
      return RT_REFUSE(ctx, "the saved __device__ variables are damaged");
    }
    int i = ctx->cfg->global_count - 1;
    while (i >= 0 &&
           !rt_field_is(name, ctx->cfg->globals[i].name, strlen(ctx->cfg->globals[i].name))) {
      --i;
    }
    if (i < 0 || value.size != ctx->globals[i].bytes) {
      char label[256] = "";
      for (size_t at = 0; at < name.size && at + 1 < sizeof label; ++at) {
        label[at] = isprint((unsigned char)name.bytes[at]) ? name.bytes[at] : '?';
      }
      return RT_REFUSE(ctx, "%zu bytes were saved for __device__ variable %s, but %s", value.size,
                       label, i < 0 ? "the kernels have no such variable" : "its size is another");
    }
    values[i] = value.bytes;
  }
  return true;
}

// Writes one global. If `saved` is NULL, it gets its first value again.
static bool rt_restore_global(struct futhark_context* ctx, int index, const char* saved) {
  const struct rt_loaded_global* loaded = &ctx->globals[index];
  char* value = rt_stage(ctx, saved != NULL ? saved : loaded->first_value, loaded->bytes);
  if (value == NULL) return false;
  if (saved != NULL) rt_rebase_pointers(ctx, index, value, 1);
  return rt_upload(ctx, loaded->address, value, loaded->bytes, ctx->cfg->globals[index].name);
}

// A snapshot that does not fit changes nothing.
static bool rt_restore_snapshot(struct futhark_context* ctx, const struct rt_snapshot* snapshot) {
  const char** values = rt_host_memory(ctx, ctx->cfg->global_count, sizeof *values);
  bool is_restored =
      values != NULL &&
      rt_parse_snapshot(ctx, (struct rt_blob){snapshot->size, snapshot->bytes}, values);
  for (int i = 0; is_restored && i < ctx->cfg->global_count; ++i) {
    is_restored = rt_restore_global(ctx, i, values[i]);
    if (rt_program.global_count != 0) ctx->is_spoilt[rt_program.kept_count - 1] = !is_restored;
  }
  free(values);
  if (!is_restored) return false;
  ctx->globals_are_new = false;
  ctx->state_without_globals = NULL;
  return true;
}

// Warns if a state was set without a snapshot, and kernels have since changed a global. That state
// may be a checkpoint whose globals were lost. If no kernel writes a global, nothing was lost.
static void rt_warn_of_restarted_globals(struct futhark_context* ctx) {
  if (ctx->state_without_globals == NULL || ctx->globals_are_new) return;
  struct rt_snapshot snapshot = {NULL, 0};
  struct rt_blob name;
  if (rt_take_snapshot(ctx, &snapshot) &&
      rt_next_field(&(struct rt_blob){snapshot.size, snapshot.bytes}, &name)) {
    fprintf(ctx->log,
            "warning: state %s was given without the __device__ variables, so %.*s started from "
            "its first value\n",
            ctx->state_without_globals, (int)name.size, name.bytes);
    ctx->state_without_globals = NULL;
  }
  free(snapshot.bytes);
}
