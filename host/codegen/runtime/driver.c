// libcuda.so.1, declared here so that a build needs no CUDA. driver_check.c holds it to cuda.h.
#pragma once

#include <dlfcn.h>
#include <string.h>

#include "host/codegen/runtime/program.h"

typedef unsigned long long rt_address;
typedef struct CUctx_st* rt_cu_context;
typedef struct CUevent_st* rt_cu_event;
typedef struct CUfunc_st* rt_cu_function;
typedef struct CUgraph_st* rt_cu_graph;
typedef struct CUgraphExec_st* rt_cu_executable;
typedef struct CUgraphNode_st* rt_cu_node;
typedef struct CUmod_st* rt_cu_module;
typedef struct CUstream_st* rt_cu_stream;
typedef const struct CUDA_KERNEL_NODE_PARAMS_v2_st* rt_cu_request;

// What an rt_cu_request points at.
struct rt_request {
  rt_cu_function function;
  unsigned grid[3], block[3], shared_bytes;
  void** parameters;
  void** extra;
  void* kernel;
  rt_cu_context context;
};

enum {
  RT_CUDA_ERROR_OUT_OF_MEMORY = 2,
  RT_CUDA_ERROR_NOT_FOUND = 500,
  RT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  RT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
  RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  RT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
};
#define RT_LAUNCH_BUFFER_POINTER ((void*)1)
#define RT_LAUNCH_BUFFER_SIZE ((void*)2)

// X(name, suffix of its symbol, parameters). Drivers have had all of them since CUDA 12.0.
// clang-format off
#define RT_DRIVER_CALLS(X) \
  X(cuCtxGetDevice, , (int*)) \
  X(cuCtxPopCurrent, _v2, (rt_cu_context*)) \
  X(cuCtxPushCurrent, _v2, (rt_cu_context)) \
  X(cuDeviceGet, , (int*, int)) \
  X(cuDeviceGetAttribute, , (int*, unsigned, int)) \
  X(cuDeviceGetCount, , (int*)) \
  X(cuDeviceGetName, , (char*, int, int)) \
  X(cuDevicePrimaryCtxRelease, _v2, (int)) \
  X(cuDevicePrimaryCtxRetain, , (rt_cu_context*, int)) \
  X(cuDeviceTotalMem, _v2, (size_t*, int)) \
  X(cuDriverGetVersion, , (int*)) \
  X(cuEventCreate, , (rt_cu_event*, unsigned)) \
  X(cuEventDestroy, _v2, (rt_cu_event)) \
  X(cuEventElapsedTime, , (float*, rt_cu_event, rt_cu_event)) \
  X(cuEventRecord, , (rt_cu_event, rt_cu_stream)) \
  X(cuFuncSetAttribute, , (rt_cu_function, unsigned, int)) \
  X(cuGetErrorName, , (unsigned, const char**)) \
  X(cuGetErrorString, , (unsigned, const char**)) \
  X(cuGraphAddEmptyNode, , (rt_cu_node*, rt_cu_graph, const rt_cu_node*, size_t)) \
  X(cuGraphAddKernelNode, _v2, \
    (rt_cu_node*, rt_cu_graph, const rt_cu_node*, size_t, rt_cu_request)) \
  X(cuGraphCreate, , (rt_cu_graph*, unsigned)) \
  X(cuGraphDestroy, , (rt_cu_graph)) \
  X(cuGraphExecDestroy, , (rt_cu_executable)) \
  X(cuGraphExecKernelNodeSetParams, _v2, (rt_cu_executable, rt_cu_node, rt_cu_request)) \
  X(cuGraphInstantiateWithFlags, , (rt_cu_executable*, rt_cu_graph, unsigned long long)) \
  X(cuGraphLaunch, , (rt_cu_executable, rt_cu_stream)) \
  X(cuGraphNodeSetEnabled, , (rt_cu_executable, rt_cu_node, unsigned)) \
  X(cuInit, , (unsigned)) \
  X(cuLaunchKernel, , (rt_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, \
                       unsigned, unsigned, rt_cu_stream, void**, void**)) \
  X(cuMemAlloc, _v2, (rt_address*, size_t)) \
  X(cuMemFree, _v2, (rt_address)) \
  X(cuMemcpyDtoDAsync, _v2, (rt_address, rt_address, size_t, rt_cu_stream)) \
  X(cuMemcpyDtoHAsync, _v2, (void*, rt_address, size_t, rt_cu_stream)) \
  X(cuMemcpyHtoDAsync, _v2, (rt_address, const void*, size_t, rt_cu_stream)) \
  X(cuMemsetD8Async, , (rt_address, unsigned char, size_t, rt_cu_stream)) \
  X(cuModuleGetFunction, , (rt_cu_function*, rt_cu_module, const char*)) \
  X(cuModuleGetGlobal, _v2, (rt_address*, size_t*, rt_cu_module, const char*)) \
  X(cuModuleLoadData, , (rt_cu_module*, const void*)) \
  X(cuModuleUnload, , (rt_cu_module)) \
  X(cuStreamCreate, , (rt_cu_stream*, unsigned)) \
  X(cuStreamDestroy, _v2, (rt_cu_stream)) \
  X(cuStreamSynchronize, , (rt_cu_stream))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration.
#define RT_DECLARE_CALL(name, suffix, parameters) unsigned(*call_##name) parameters;
struct rt_driver {
  RT_DRIVER_CALLS(RT_DECLARE_CALL)
};

// ISO C has no cast from dlsym's result to a function.
static bool rt_bind_symbol(void* library, const char* symbol, void* function) {
  void* address = dlsym(library, symbol);
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

#define RT_FIND_CALL(name, suffix, parameters) \
  &&rt_bind_symbol(library, #name #suffix, &driver->call_##name)

// Returns NULL, or else what is wrong, of which dlerror says more. The library stays loaded, since
// the driver starts threads.
static const char* rt_open_driver(struct rt_driver* driver) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == NULL) return "it needs NVIDIA's driver";
  return (true RT_DRIVER_CALLS(RT_FIND_CALL)) ? NULL : "the CUDA driver is too old";
}
