// Times launches and copies, each between two CUDA events, and reports them under cost centres.
#pragma once

#include "host/codegen/runtime/context.c"

struct rt_event {
  const char* centre;
  const char* place;
  rt_cu_event start, end;
  bool is_whole;
  float milliseconds;
};

static bool rt_is_profiling(const struct futhark_context* ctx) {
  return ctx->cfg->profiling && !ctx->is_paused;
}

static bool rt_start_event(struct futhark_context* ctx, const char* centre, const char* place) {
  if (!rt_is_profiling(ctx)) return true;
  if (ctx->event_count == ctx->event_capacity) {
    const size_t capacity = 2 * ctx->event_capacity + 64;
    struct rt_event* events = realloc(ctx->events, capacity * sizeof *events);
    if (events == NULL) return rt_out_of_memory(ctx);
    ctx->events = events;
    ctx->event_capacity = capacity;
  }
  struct rt_event* event = &ctx->events[ctx->event_count++];
  *event = (struct rt_event){centre, place, NULL, NULL, false, 0};
  return RT_CUDA(ctx, "timing", centre, cuEventCreate, &event->start, 0) &&
         RT_CUDA(ctx, "timing", centre, cuEventCreate, &event->end, 0) &&
         RT_CUDA(ctx, "timing", centre, cuEventRecord, event->start, ctx->stream);
}

// Always returns true, so that it can end a chain of &&. An event that never gets here is not
// reported.
static bool rt_end_event(struct futhark_context* ctx) {
  if (!rt_is_profiling(ctx)) return true;
  struct rt_event* event = &ctx->events[ctx->event_count - 1];
  event->is_whole =
      RT_CUDA_LATE(ctx, "timing", event->centre, cuEventRecord, event->end, ctx->stream);
  return true;
}

// Waits for all work, and trades the driver's events for their durations.
static bool rt_finish_work(struct futhark_context* ctx) {
  const bool has_finished = rt_wait(ctx, "the GPU");
  for (; ctx->timed_events < ctx->event_count; ++ctx->timed_events) {
    struct rt_event* event = &ctx->events[ctx->timed_events];
    event->is_whole = event->is_whole && has_finished &&
                      RT_CUDA(ctx, "timing", event->centre, cuEventElapsedTime,
                              &event->milliseconds, event->start, event->end);
    if (event->start != NULL) RT_CUDA(ctx, "timing", event->centre, cuEventDestroy, event->start);
    if (event->end != NULL) RT_CUDA(ctx, "timing", event->centre, cuEventDestroy, event->end);
  }
  return ctx->status == FUTHARK_SUCCESS;
}

static void rt_print_report(const struct futhark_context* ctx, FILE* out) {
  fprintf(out, "{\"memory\":{\"space 'device'\":%zu},\"events\":[", ctx->peak_bytes);
  const char* separator = "";
  for (size_t i = 0; i < ctx->event_count; ++i) {
    const struct rt_event* event = &ctx->events[i];
    if (!event->is_whole) continue;
    // Microseconds. Not by %f, whose point follows the application's locale.
    const long long nanoseconds = (long long)(event->milliseconds * 1e6 + 0.5);
    fprintf(out,
            "%s{\"name\":\"%s\",\"provenance\":\"%s\",\"duration\":%lld.%03lld,\"details\":{}}",
            separator, event->centre, event->place, nanoseconds / 1000, nanoseconds % 1000);
    separator = ",";
  }
  fputs("]}", out);
}

char* futhark_context_report(struct futhark_context* ctx) {
  char* text = NULL;
  size_t length = 0;
  if (rt_enter(ctx) && rt_finish_work(ctx)) {
    FILE* out = open_memstream(&text, &length);
    if (out != NULL) rt_print_report(ctx, out);
    if (out == NULL || fclose(out) != 0) rt_out_of_memory(ctx);
    ctx->event_count = ctx->timed_events = 0;
  }
  if (rt_leave(ctx) == FUTHARK_SUCCESS) return text;
  free(text);
  return NULL;
}

static void rt_set_paused(struct futhark_context* ctx, bool is_paused) {
  if (rt_lock(ctx)) ctx->is_paused = is_paused;
  rt_leave(ctx);
}

void futhark_context_pause_profiling(struct futhark_context* ctx) { rt_set_paused(ctx, true); }

void futhark_context_unpause_profiling(struct futhark_context* ctx) { rt_set_paused(ctx, false); }
