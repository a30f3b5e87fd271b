// What a context holds, and what every call goes through: a lock, the CUDA context, and errors.
// A function that returns false or NULL has left its reason in the context.
#pragma once

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

#include "host/codegen/runtime/api.h"
#include "host/codegen/runtime/driver.c"

struct rt_tuning {
  bool is_set;
  uint64_t value;
};

struct futhark_context_config {
  bool debugging, profiling, logging;
  char* device;
  char* cache_file;
  bool lost_a_string;
  rt_cu_context cuda_context;
  bool has_stream;
  rt_cu_stream stream;
  const struct rt_blob* modules;  // The proved ones, but in an experiment.
  struct futhark_context* user;
  struct rt_tuning tuning[];
};

struct rt_failure {
  int status;
  char message[1024];
};

// Host memory that an upload may still be reading.
struct rt_staged {
  struct rt_staged* older;
  char bytes[];
};

struct futhark_context {
  struct futhark_context_config* cfg;
  pthread_mutex_t lock;
  FILE* log;
  int status;              // Of the call in progress.
  struct rt_failure last;  // Until it is read.
  struct rt_failure late;  // Until the next sync.

  struct rt_driver driver;
  int device;
  rt_cu_context cuda_context;
  rt_cu_stream stream;
  bool owns_context, owns_stream, is_ready, is_current;

  struct rt_block* spare_blocks;
  size_t allocated_bytes, peak_bytes;
  struct rt_staged* staged;  // Until the next wait.
  size_t staged_bytes;

  bool is_paused;
  struct rt_event* events;
  size_t event_count, event_capacity, timed_events;

  rt_cu_module* modules;
  rt_cu_function* functions;
  struct rt_array** kept;
  struct rt_loaded* loaded;
};

RT_PRINTF(2, 3) static void rt_log(struct futhark_context* ctx, const char* format, ...) {
  if (!ctx->cfg->logging && !ctx->cfg->debugging) return;
  va_list arguments;
  va_start(arguments, format);
  vfprintf(ctx->log, format, arguments);
  va_end(arguments);
  fputc('\n', ctx->log);
}

// Of one call's failures the first is kept, since the rest follow from it.
RT_PRINTF(3, 4)
static bool rt_fail(struct futhark_context* ctx, int status, const char* format, ...) {
  if (ctx->status != FUTHARK_SUCCESS) return false;
  ctx->status = ctx->last.status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(ctx->last.message, sizeof ctx->last.message, format, arguments);
  va_end(arguments);
  return false;
}

#define RT_REFUSE(ctx, ...) rt_fail(ctx, FUTHARK_PROGRAM_ERROR, __VA_ARGS__)

static struct rt_failure rt_explain(struct futhark_context* ctx, unsigned result, const char* call,
                                    const char* doing, const char* what) {
  const char* name = NULL;
  const char* meaning = NULL;
  ctx->driver.call_cuGetErrorName(result, &name);
  ctx->driver.call_cuGetErrorString(result, &meaning);
  struct rt_failure failure = {
      result == RT_CUDA_ERROR_OUT_OF_MEMORY ? FUTHARK_OUT_OF_MEMORY : FUTHARK_DRIVER_ERROR, ""};
  snprintf(failure.message, sizeof failure.message, "%s failed while %s %s: %s (%u), %s", call,
           doing, what, name != NULL ? name : "an error", result, meaning != NULL ? meaning : "");
  return failure;
}

static bool rt_check(struct futhark_context* ctx, unsigned result, const char* call,
                     const char* doing, const char* what) {
  if (result == 0) return true;
  const struct rt_failure failure = rt_explain(ctx, result, call, doing, what);
  return rt_fail(ctx, failure.status, "%s", failure.message);
}

// For what follows work that cannot be taken back. Its call succeeds, and the next sync fails.
static bool rt_check_late(struct futhark_context* ctx, unsigned result, const char* call,
                          const char* doing, const char* what) {
  if (result != 0 && ctx->late.status == FUTHARK_SUCCESS) {
    ctx->late = rt_explain(ctx, result, call, doing, what);
  }
  return result == 0;
}

#define RT_CUDA(ctx, doing, what, name, ...) \
  rt_check(ctx, (ctx)->driver.call_##name(__VA_ARGS__), #name, doing, what)
#define RT_CUDA_LATE(ctx, doing, what, name, ...) \
  rt_check_late(ctx, (ctx)->driver.call_##name(__VA_ARGS__), #name, doing, what)

static bool rt_out_of_memory(struct futhark_context* ctx) {
  return rt_fail(ctx, FUTHARK_OUT_OF_MEMORY, "the host is out of memory");
}

// Zeroed host memory, even for a count of 0.
static void* rt_host_memory(struct futhark_context* ctx, size_t count, size_t size) {
  void* memory = calloc(count == 0 ? 1 : count, size);
  if (memory == NULL) rt_out_of_memory(ctx);
  return memory;
}

static void rt_lock(struct futhark_context* ctx) {
  pthread_mutex_lock(&ctx->lock);
  ctx->status = FUTHARK_SUCCESS;
}

static bool rt_push(struct futhark_context* ctx) {
  ctx->is_current = RT_CUDA(ctx, "entering", "the context", cuCtxPushCurrent, ctx->cuda_context);
  return ctx->is_current;
}

static void rt_pop(struct futhark_context* ctx) {
  rt_cu_context popped = NULL;
  if (ctx->is_current) RT_CUDA_LATE(ctx, "leaving", "the context", cuCtxPopCurrent, &popped);
  ctx->is_current = false;
}

// rt_leave must follow, whatever this returns.
static bool rt_enter(struct futhark_context* ctx) {
  rt_lock(ctx);
  if (ctx->is_ready) return rt_push(ctx);
  // Why it could not be set up says more, if that has not been read.
  ctx->status = ctx->last.status;
  return RT_REFUSE(ctx, "the context could not be set up");
}

// Returns the call's status.
static int rt_leave(struct futhark_context* ctx) {
  rt_pop(ctx);
  const int status = ctx->status;
  pthread_mutex_unlock(&ctx->lock);
  return status;
}

static void rt_free_staged(struct futhark_context* ctx) {
  while (ctx->staged != NULL) {
    struct rt_staged* staged = ctx->staged;
    ctx->staged = staged->older;
    free(staged);
  }
  ctx->staged_bytes = 0;
}

static bool rt_wait(struct futhark_context* ctx, const char* what) {
  if (!RT_CUDA(ctx, "waiting for", what, cuStreamSynchronize, ctx->stream)) return false;
  rt_free_staged(ctx);
  return true;
}
