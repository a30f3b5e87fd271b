// Sets and gets what a context keeps between calls: weights, states, and the __device__ variables,
// which count as one more state whose value is a snapshot of them.
#pragma once

#include "host/codegen/runtime/checks.c"
#include "host/codegen/runtime/loading.c"
#include "host/codegen/runtime/tuples.c"

static bool rt_is_globals(int kept) {
  return rt_program.global_count != 0 && kept == rt_program.kept_count - 1;
}

static bool rt_is_state(int kept) {
  return rt_is_globals(kept) || rt_program.variants[0].buffers[kept].role == RT_STATE;
}

static bool rt_may_write(const struct rt_body* body, int kept) {
  bool may_write = false;
  if (!rt_is_globals(kept)) {
    for (int i = 0; i < body->buffer_count; ++i) may_write |= body->buffers[i] == kept;
    return may_write && rt_is_state(kept);
  }
  for (int i = 0; i < body->launch_count; ++i) {
    const int module = rt_program.kernels[body->launches[i].kernel].module;
    for (int j = 0; j < rt_program.global_count; ++j) {
      may_write |= rt_program.globals[j].module == module;
    }
  }
  return may_write;
}

// For a call that failed after some of its work was sent. Nobody can tell how much of that ran, so
// the failure's message names the states, and they are refused until they are set again.
static void rt_spoil_states(struct futhark_context* ctx, int entry) {
  for (int kept = 0; kept < rt_program.kept_count; ++kept) {
    if (!rt_may_write(&ctx->loaded->variant->bodies[entry], kept)) continue;
    ctx->is_spoilt[kept] = true;
    struct rt_failure* failure = rt_failure_of_thread(ctx);
    if (failure == NULL) continue;
    const size_t used = strlen(failure->message);
    snprintf(failure->message + used, sizeof failure->message - used,
             "; state %s may have changed, and must be set again", rt_program.kept[kept].name);
  }
}

static bool rt_check_unspoilt(struct futhark_context* ctx, int kept) {
  return !ctx->is_spoilt[kept] ||
         RT_REFUSE(ctx, "a call that failed may have changed state %s, so it must be set again",
                   rt_program.kept[kept].name);
}

static bool rt_check_states(struct futhark_context* ctx, const struct rt_body* body) {
  for (int kept = 0; kept < rt_program.kept_count; ++kept) {
    if (ctx->is_spoilt[kept] && rt_may_write(body, kept)) return rt_check_unspoilt(ctx, kept);
  }
  return true;
}

static struct rt_array* rt_duplicate(struct futhark_context* ctx, const struct rt_array* array,
                                     const char* tag) {
  struct rt_array* copy =
      rt_allocate_array(ctx, (int)(array->type - rt_program.types), array->shape, tag);
  if (copy == NULL) return NULL;
  copy->has_bounds = array->has_bounds && !array->is_exposed;
  copy->bounds = array->bounds;
  return rt_array_if(rt_copy(ctx, copy->address, array->address, array->bytes, tag), copy);
}

static void rt_set_globals(struct futhark_context* ctx, int index, const struct rt_array* array) {
  const struct rt_named* kept = &rt_program.kept[index];
  if (!rt_is_usable(ctx, array, kept->name)) return;
  if (array->type != &rt_program.types[kept->type]) {
    RT_REFUSE(ctx, "%s is []u8, but the array is %s", kept->name, array->type->name);
    return;
  }
  const struct rt_snapshot snapshot = {rt_host_memory(ctx, array->bytes, 1), array->bytes};
  if (snapshot.bytes != NULL &&
      rt_download(ctx, snapshot.bytes, array->address, array->bytes, kept->name) &&
      rt_wait(ctx, kept->name)) {
    rt_restore_snapshot(ctx, &snapshot);
  }
  free(snapshot.bytes);
}

// Entries write a state, so the context takes a copy.
static struct rt_array* rt_adopt_state(struct futhark_context* ctx, int index,
                                       const struct rt_array* array) {
  const char* name = rt_program.kept[index].name;
  const bool has_globals = ctx->cfg->global_count != 0 && array->globals.bytes != NULL;
  struct rt_array* copy = rt_duplicate(ctx, array, name);
  if (copy == NULL) return NULL;
  if (!has_globals && ctx->globals_are_new) ctx->state_without_globals = name;
  return rt_array_if(!has_globals || rt_restore_snapshot(ctx, &array->globals), copy);
}

// A weight is shared with the caller.
static void rt_set_buffer(struct futhark_context* ctx, int index, struct rt_array* array) {
  if (!rt_load_tuned_variant(ctx)) return;
  const struct rt_buffer* buffer = &ctx->loaded->variant->buffers[index];
  if (!rt_check_array(ctx, buffer, array)) return;
  if (buffer->role == RT_WEIGHT) ++array->references;
  if (buffer->role == RT_STATE) array = rt_adopt_state(ctx, index, array);
  if (array == NULL) return;
  rt_release_array(ctx->kept[index]);
  ctx->kept[index] = array;
  ctx->is_spoilt[index] = false;
}

RT_OPTIONAL int rt_api_set(struct futhark_context* ctx, int index, const void* array) {
  if (!rt_enter(ctx)) return rt_leave(ctx);
  if (rt_is_globals(index)) {
    rt_set_globals(ctx, index, array);
  } else {
    rt_set_buffer(ctx, index, (struct rt_array*)array);
  }
  return rt_leave(ctx);
}

static struct rt_array* rt_get_globals(struct futhark_context* ctx, int index) {
  struct rt_snapshot snapshot = {NULL, 0};
  const char* staged =
      rt_take_snapshot(ctx, &snapshot) ? rt_stage(ctx, snapshot.bytes, snapshot.size) : NULL;
  free(snapshot.bytes);
  if (staged == NULL) return NULL;
  struct rt_array* array = rt_allocate_array(ctx, rt_program.kept[index].type,
                                             (int64_t[]){(int64_t)snapshot.size}, "a snapshot");
  return rt_array_if(
      array != NULL && rt_upload(ctx, array->address, staged, array->bytes, "a snapshot"), array);
}

// The copy carries the globals as they are now, since the state means little without them.
static struct rt_array* rt_get_buffer(struct futhark_context* ctx, int index) {
  struct rt_array* copy = rt_duplicate(ctx, ctx->kept[index], rt_program.kept[index].name);
  if (copy == NULL || ctx->cfg->global_count == 0) return copy;
  const int last = rt_program.kept_count - 1;
  return rt_array_if((!rt_is_globals(last) || rt_check_unspoilt(ctx, last)) &&
                         rt_take_snapshot(ctx, &copy->globals),
                     copy);
}

RT_OPTIONAL int rt_api_get_state(struct futhark_context* ctx, int index, void* out) {
  if (rt_enter(ctx) && rt_is_given(ctx, out, "out") && rt_check_unspoilt(ctx, index)) {
    struct rt_array* copy = (rt_is_globals(index) ? rt_get_globals : rt_get_buffer)(ctx, index);
    if (copy != NULL) rt_hand_over(out, copy);
  }
  return rt_leave(ctx);
}
