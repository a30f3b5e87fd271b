// Copies on the context's stream. One with the host's memory is asynchronous only if that is
// pinned.
#pragma once

#include "host/codegen/runtime/profile.c"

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
