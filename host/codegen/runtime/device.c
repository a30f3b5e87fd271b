// Finds a GPU, or takes the caller's context. Its architecture must be exactly the plan's target:
// an sm_89 would take sm_86 code, but the proof has sm_86's latencies and limits.
#pragma once

#include "host/codegen/runtime/context.c"

struct rt_gpu {
  char name[256];
  int sm;
};

static bool rt_describe_gpu(struct futhark_context* ctx, struct rt_gpu* gpu) {
  int major = 0;
  int minor = 0;
  const bool is_known = RT_CUDA(ctx, "describing", "a GPU", cuDeviceGetName, gpu->name,
                                sizeof gpu->name - 1, ctx->device) &&
                        RT_CUDA(ctx, "describing", "a GPU", cuDeviceGetAttribute, &major,
                                RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ctx->device) &&
                        RT_CUDA(ctx, "describing", "a GPU", cuDeviceGetAttribute, &minor,
                                RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, ctx->device);
  gpu->sm = 10 * major + minor;
  return is_known;
}

static bool rt_find_gpu(struct futhark_context* ctx, struct rt_gpu* gpu) {
  const char* wanted = ctx->cfg->device != NULL ? ctx->cfg->device : "";
  char others[512] = "";
  int count = 0;
  if (!RT_CUDA(ctx, "looking for", "a GPU", cuDeviceGetCount, &count)) return false;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (!RT_CUDA(ctx, "looking for", "a GPU", cuDeviceGet, &ctx->device, ordinal)) return false;
    if (!rt_describe_gpu(ctx, gpu)) return false;
    char number[16];
    snprintf(number, sizeof number, "#%d", ordinal);
    const bool is_named = wanted[0] == '#' ? !strcmp(wanted, number) : !!strstr(gpu->name, wanted);
    if (is_named && gpu->sm == rt_program.sm) return true;
    const size_t used = strlen(others);
    snprintf(others + used, sizeof others - used, "; %s '%.100s' is sm_%d", number, gpu->name,
             gpu->sm);
  }
  return rt_fail(ctx, FUTHARK_DRIVER_ERROR, "the target is sm_%d, and there is no such GPU%s%s%s",
                 rt_program.sm, *wanted ? " that matches " : "", wanted, others);
}

static bool rt_enter_own_context(struct futhark_context* ctx, struct rt_gpu* gpu) {
  ctx->owns_context =
      rt_find_gpu(ctx, gpu) &&
      RT_CUDA(ctx, "opening", gpu->name, cuDevicePrimaryCtxRetain, &ctx->cuda_context, ctx->device);
  return ctx->owns_context && rt_push(ctx);
}

static bool rt_enter_given_context(struct futhark_context* ctx, struct rt_gpu* gpu) {
  ctx->cuda_context = ctx->cfg->cuda_context;
  return rt_push(ctx) && RT_CUDA(ctx, "describing", "the context", cuCtxGetDevice, &ctx->device) &&
         rt_describe_gpu(ctx, gpu) &&
         (gpu->sm == rt_program.sm ||
          rt_fail(ctx, FUTHARK_DRIVER_ERROR, "the target is sm_%d, but the context is on an sm_%d",
                  rt_program.sm, gpu->sm));
}

// Leaves the context current.
static bool rt_open_device(struct futhark_context* ctx) {
  const char* problem = rt_open_driver(&ctx->driver);
  if (problem != NULL) return rt_fail(ctx, FUTHARK_DRIVER_ERROR, "%s: %s", problem, dlerror());
  struct rt_gpu gpu = {"", 0};
  if (!RT_CUDA(ctx, "starting", "the driver", cuInit, 0)) return false;
  if (!(ctx->cfg->cuda_context ? rt_enter_given_context : rt_enter_own_context)(ctx, &gpu)) {
    return false;
  }
  rt_log(ctx, "using %s", gpu.name);
  ctx->stream = ctx->cfg->stream;
  if (ctx->cfg->has_stream) return true;
  ctx->owns_stream = RT_CUDA(ctx, "making", "a stream", cuStreamCreate, &ctx->stream, 0);
  return ctx->owns_stream;
}
