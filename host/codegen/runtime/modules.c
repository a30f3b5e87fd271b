// Loads cubins and their kernels, and says why if this GPU or its driver cannot take them.
#pragma once

#include "host/codegen/runtime/context.c"

// The oldest driver for this image, in the units of cuDriverGetVersion. Byte 8 of a cubin is its
// ABI: nvcc 12 writes 7, and nvcc 13 writes 8.
static int rt_driver_needed_by(const char* image) {
  return strncmp(image, "\177ELF", 4) == 0 && image[8] >= 8 ? 13000 : 12000;
}

// An old driver says only that the image is invalid, so this names the real cause. The version is
// checked only after a failure, since an old driver may accept the cubin.
static bool rt_check_loading(struct futhark_context* ctx, unsigned result, const char* call,
                             int module, const char* doing, const char* what) {
  if (result == 0) return true;
  const int needed = rt_driver_needed_by(ctx->cfg->modules[module].bytes);
  int version = 0;
  if (result == RT_CUDA_ERROR_OUT_OF_MEMORY || ctx->driver.call_cuDriverGetVersion(&version) != 0 ||
      version >= needed) {
    return rt_check(ctx, result, call, doing, what);
  }
  return rt_fail(
      ctx, FUTHARK_DRIVER_ERROR,
      "the CUDA driver is too old: it is for CUDA %d.%d, and the cubins need CUDA %d; %s",
      version / 1000, version % 1000 / 10, needed / 1000,
      rt_explain(ctx, result, call, doing, what).message);
}

static bool rt_load_module(struct futhark_context* ctx, int index, const char* doing,
                           const char* what) {
  rt_cu_module* module = &ctx->modules[index];
  return *module != NULL ||
         rt_check_loading(ctx,
                          ctx->driver.call_cuModuleLoadData(module, ctx->cfg->modules[index].bytes),
                          "cuModuleLoadData", index, doing, what);
}

// The driver sets a stack aside for every thread that the GPU can hold, however small the launch.
static bool rt_check_stack(struct futhark_context* ctx, const struct rt_kernel* kernel) {
  if (kernel->stack_bytes == 0) return true;
  int sms = 0;
  int threads = 0;
  size_t memory = 0;
  if (!RT_CUDA(ctx, "describing", "the GPU", cuDeviceGetAttribute, &sms,
               RT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, ctx->device) ||
      !RT_CUDA(ctx, "describing", "the GPU", cuDeviceGetAttribute, &threads,
               RT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, ctx->device) ||
      !RT_CUDA(ctx, "describing", "the GPU", cuDeviceTotalMem, &memory, ctx->device)) {
    return false;
  }
  const size_t needed = kernel->stack_bytes * sms * threads;
  return needed <= memory ||
         rt_fail(ctx, FUTHARK_OUT_OF_MEMORY,
                 "kernel %s has a stack of %zu bytes, which takes %zu for the %d threads that the "
                 "GPU can hold, and the GPU has %zu",
                 kernel->label, kernel->stack_bytes, needed, sms * threads, memory);
}

static bool rt_load_kernel(struct futhark_context* ctx, int index) {
  if (ctx->functions[index] != NULL) return true;
  const struct rt_kernel* kernel = &rt_program.kernels[index];
  if (!rt_check_stack(ctx, kernel) ||
      !rt_load_module(ctx, kernel->module, "loading kernel", kernel->label)) {
    return false;
  }
  // A driver that loads lazily reads the code only now.
  rt_cu_function function = NULL;
  const unsigned found =
      ctx->driver.call_cuModuleGetFunction(&function, ctx->modules[kernel->module], kernel->symbol);
  const bool is_loaded =
      rt_check_loading(ctx, found, "cuModuleGetFunction", kernel->module, "loading kernel",
                       kernel->label) &&
      (kernel->opt_in_shared_bytes == 0 ||
       RT_CUDA(ctx, "raising the shared memory of kernel", kernel->label, cuFuncSetAttribute,
               function, RT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               kernel->opt_in_shared_bytes));
  if (is_loaded) ctx->functions[index] = function;
  return is_loaded;
}
