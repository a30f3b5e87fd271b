// Compiles CUDA with NVRTC, which is opened only when an experiment needs it.
#pragma once

#include "host/codegen/runtime/driver.c"
#include "host/codegen/runtime/text.c"

typedef struct _nvrtcProgram* rt_nvrtc_program;

// As RT_DRIVER_CALLS. driver_check.c holds these to nvrtc.h.
// clang-format off
#define RT_NVRTC_CALLS(X) \
  X(nvrtcCompileProgram, , (rt_nvrtc_program, int, const char* const*)) \
  X(nvrtcCreateProgram, , \
    (rt_nvrtc_program*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, , (rt_nvrtc_program*)) \
  X(nvrtcGetCUBIN, , (rt_nvrtc_program, char*)) \
  X(nvrtcGetCUBINSize, , (rt_nvrtc_program, size_t*)) \
  X(nvrtcGetPTX, , (rt_nvrtc_program, char*)) \
  X(nvrtcGetPTXSize, , (rt_nvrtc_program, size_t*)) \
  X(nvrtcGetProgramLog, , (rt_nvrtc_program, char*)) \
  X(nvrtcGetProgramLogSize, , (rt_nvrtc_program, size_t*)) \
  X(nvrtcVersion, , (int*, int*))
// clang-format on

struct rt_nvrtc {
  RT_NVRTC_CALLS(RT_DECLARE_CALL)
};

// If it fails, dlerror says why.
static bool rt_open_nvrtc(struct rt_nvrtc* driver) {
  void* library = dlopen("libnvrtc.so.13", RTLD_NOW);
  if (library == NULL) library = dlopen("libnvrtc.so.12", RTLD_NOW);
  return library != NULL RT_NVRTC_CALLS(RT_FIND_CALL);
}

// 0 if there is no NVRTC.
static int rt_nvrtc_version(void) {
  struct rt_nvrtc nvrtc = {0};
  int major = 0;
  int minor = 0;
  if (rt_open_nvrtc(&nvrtc)) nvrtc.call_nvrtcVersion(&major, &minor);
  return 1000 * major + 10 * minor;
}

// One of a program's products, which NVRTC gives as a size and then as bytes.
static bool rt_take_product(rt_nvrtc_program program,
                            unsigned (*measure)(rt_nvrtc_program, size_t*),
                            unsigned (*get)(rt_nvrtc_program, char*), struct rt_text* product) {
  size_t size = 0;
  return measure(program, &size) == 0 && size != 0 && rt_append(product, NULL, size) &&
         get(program, product->bytes) == 0;
}

// `product` starts empty, and gets PTX or a cubin.
static bool rt_compile(const char* name, const char* source, const char* const* options,
                       int option_count, bool to_ptx, struct rt_text* product) {
  struct rt_nvrtc nvrtc = {0};
  rt_nvrtc_program program = NULL;
  if (!rt_open_nvrtc(&nvrtc)) {
    return rt_complain("compiling CUDA needs the NVRTC of CUDA 12 or 13: %s", dlerror());
  }
  const bool is_compiled =
      nvrtc.call_nvrtcCreateProgram(&program, source, name, 0, NULL, NULL) == 0 &&
      nvrtc.call_nvrtcCompileProgram(program, option_count, options) == 0 &&
      rt_take_product(program, to_ptx ? nvrtc.call_nvrtcGetPTXSize : nvrtc.call_nvrtcGetCUBINSize,
                      to_ptx ? nvrtc.call_nvrtcGetPTX : nvrtc.call_nvrtcGetCUBIN, product);
  if (!is_compiled) {
    struct rt_text log = {NULL, 0};
    const bool has_log = rt_take_product(program, nvrtc.call_nvrtcGetProgramLogSize,
                                         nvrtc.call_nvrtcGetProgramLog, &log);
    rt_complain("NVRTC cannot compile %s:\n%s", name, has_log ? log.bytes : "");
    free(log.bytes);
  }
  if (program != NULL) nvrtc.call_nvrtcDestroyProgram(&program);
  return is_compiled;
}
