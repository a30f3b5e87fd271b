// Copies on the context's stream. The driver does not promise to be done with the host's memory,
// even if it is pageable, until the next wait.
#pragma once

#include "host/codegen/runtime/profile.c"

// Past this many staged bytes, rt_stage waits and frees them. They would otherwise pile up for a
// caller that waits on its own stream, and never on the context.
enum { RT_MAX_STAGED_BYTES = 16 << 20 };

// A copy of the data that lasts until the next wait.
static char* rt_stage(struct futhark_context* ctx, const void* data, size_t bytes) {
  if (ctx->staged_bytes > RT_MAX_STAGED_BYTES && !rt_wait(ctx, "earlier uploads")) return NULL;
  struct rt_staged* staged = rt_host_memory(ctx, 1, sizeof *staged + bytes);
  if (staged == NULL) return NULL;
  staged->older = ctx->staged;
  ctx->staged = staged;
  ctx->staged_bytes += sizeof *staged + bytes;
  return memcpy(staged->bytes, data, bytes);
}

static bool rt_upload(struct futhark_context* ctx, rt_address to, const void* from, size_t bytes,
                      const char* what) {
  return bytes == 0 ||
         (rt_start_event(ctx, "copy_host_to_dev", what) &&
          RT_CUDA(ctx, "writing", what, cuMemcpyHtoDAsync, to, from, bytes, ctx->stream) &&
          rt_end_event(ctx));
}

static bool rt_download(struct futhark_context* ctx, void* to, rt_address from, size_t bytes,
                        const char* what) {
  return bytes == 0 ||
         (rt_start_event(ctx, "copy_dev_to_host", what) &&
          RT_CUDA(ctx, "reading", what, cuMemcpyDtoHAsync, to, from, bytes, ctx->stream) &&
          rt_end_event(ctx));
}

static bool rt_copy(struct futhark_context* ctx, rt_address to, rt_address from, size_t bytes,
                    const char* what) {
  return bytes == 0 ||
         (rt_start_event(ctx, "copy_dev_to_dev", what) &&
          RT_CUDA(ctx, "copying", what, cuMemcpyDtoDAsync, to, from, bytes, ctx->stream) &&
          rt_end_event(ctx));
}
