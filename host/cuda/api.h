// The part of the CUDA Driver API that doorbell calls or imitates, so that it builds without CUDA.
// Names are those of cuda.h, against which api_check.cpp holds all of this.
#pragma once

#include <cstddef>
#include <cstdint>

// X(name after CUDA_ERROR_, value, meaning)
#define DOORBELL_CUDA_ERRORS(X)                                                 \
  X(INVALID_VALUE, 1, "an argument is invalid")                                 \
  X(OUT_OF_MEMORY, 2, "out of memory")                                          \
  X(NOT_INITIALIZED, 3, "cuInit has not been called")                           \
  X(NO_DEVICE, 100, "there is no CUDA device")                                  \
  X(INVALID_DEVICE, 101, "there is no such device")                             \
  X(INVALID_IMAGE, 200, "the kernel image is invalid")                          \
  X(INVALID_CONTEXT, 201, "no valid context is current")                        \
  X(NO_BINARY_FOR_GPU, 209, "the kernel image is for another GPU")              \
  X(UNSUPPORTED_LIMIT, 215, "there is no such limit")                           \
  X(INVALID_PTX, 218, "the PTX does not compile")                               \
  X(JIT_COMPILER_NOT_FOUND, 221, "there is no PTX compiler")                    \
  X(FILE_NOT_FOUND, 301, "the file was not found")                              \
  X(INVALID_HANDLE, 400, "a handle is invalid")                                 \
  X(ILLEGAL_STATE, 401, "the object is in the wrong state for this")            \
  X(LOSSY_QUERY, 402, "the answer would leave something out")                   \
  X(NOT_FOUND, 500, "there is no such symbol")                                  \
  X(NOT_READY, 600, "the work has not finished")                                \
  X(ILLEGAL_ADDRESS, 700, "a kernel used an illegal address")                   \
  X(LAUNCH_OUT_OF_RESOURCES, 701, "the launch asks for too much")               \
  X(LAUNCH_TIMEOUT, 702, "a kernel ran too long")                               \
  X(CONTEXT_IS_DESTROYED, 709, "the current context has been destroyed")        \
  X(ASSERT, 710, "a kernel's assertion failed")                                 \
  X(HOST_MEMORY_ALREADY_REGISTERED, 712, "it is registered already")            \
  X(HOST_MEMORY_NOT_REGISTERED, 713, "the memory is not registered")            \
  X(ILLEGAL_INSTRUCTION, 715, "a kernel met an illegal instruction")            \
  X(MISALIGNED_ADDRESS, 716, "a kernel used a misaligned address")              \
  X(LAUNCH_FAILED, 719, "a kernel failed")                                      \
  X(COOPERATIVE_LAUNCH_TOO_LARGE, 720, "the blocks cannot all be resident")     \
  X(NOT_PERMITTED, 800, "the operation is not permitted")                       \
  X(NOT_SUPPORTED, 801, "the operation is not supported")                       \
  X(STREAM_CAPTURE_UNSUPPORTED, 900, "this is not allowed during a capture")    \
  X(STREAM_CAPTURE_INVALIDATED, 901, "an earlier error spoilt the capture")     \
  X(STREAM_CAPTURE_MERGE, 902, "this would merge two captures")                 \
  X(STREAM_CAPTURE_UNMATCHED, 903, "the capture began in another stream")       \
  X(STREAM_CAPTURE_UNJOINED, 904, "a forked stream was not joined")             \
  X(STREAM_CAPTURE_ISOLATION, 905, "a dependency would leave the capture")      \
  X(STREAM_CAPTURE_IMPLICIT, 906, "the legacy stream would wait for a capture") \
  X(CAPTURED_EVENT, 907, "the event was recorded in a capture")                 \
  X(STREAM_CAPTURE_WRONG_THREAD, 908, "the capture began in another thread")    \
  X(GRAPH_EXEC_UPDATE_FAILURE, 910, "the graph differs too much to update")     \
  X(UNKNOWN, 999, "an unknown error")

#define DOORBELL_CUDA_CONSTANTS(X)                                \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                       \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                       \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                       \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                        \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)           \
  X(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 9)                 \
  X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                            \
  X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12)              \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)       \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)             \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)             \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
  X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)     \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)    \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 106)       \
  X(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 111)    \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                   \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                       \
  X(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                        \
  X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                        \
  X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                \
  X(CU_FUNC_ATTRIBUTE_BINARY_VERSION, 6)                          \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)           \
  X(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)        \
  X(CU_STREAM_NON_BLOCKING, 1)                                    \
  X(CU_EVENT_DISABLE_TIMING, 2)                                   \
  X(CU_GET_PROC_ADDRESS_SUCCESS, 0)                               \
  X(CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND, 1)                      \
  X(CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT, 2)

namespace doorbell::cuda {

#define DOORBELL_ENUMERATOR(name, value, meaning) CUDA_ERROR_##name = (value),
enum CUresult : int { CUDA_SUCCESS = 0, DOORBELL_CUDA_ERRORS(DOORBELL_ENUMERATOR) };
#undef DOORBELL_ENUMERATOR

#define DOORBELL_CONSTANT(name, value) inline constexpr int name = (value);
DOORBELL_CUDA_CONSTANTS(DOORBELL_CONSTANT)
#undef DOORBELL_CONSTANT

// Keys in a launch's `extra`.
inline constexpr uintptr_t kLaunchEnd = 0;
inline constexpr uintptr_t kLaunchBufferPointer = 1;
inline constexpr uintptr_t kLaunchBufferSize = 2;
// The shared memory that a kernel may have without opting in to more.
inline constexpr uint32_t kDefaultSharedLimit = 48 << 10;
// Handles up to this one name default streams.
inline constexpr uintptr_t kLastDefaultStream = 2;

using CUdevice = int;
using CUdeviceptr = uint64_t;
using CUcontext = struct ContextHandle*;
using CUevent = struct EventHandle*;
using CUfunction = struct FunctionHandle*;
using CUgraph = struct GraphHandle*;
using CUgraphExec = struct GraphExecHandle*;
using CUgraphNode = struct GraphNodeHandle*;
using CUmodule = struct ModuleHandle*;
using CUstream = struct StreamHandle*;

struct CUDA_KERNEL_NODE_PARAMS_v2 {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ;
  unsigned blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  void** kernelParams;
  void** extra;
  void* kern;
  CUcontext ctx;
};

}  // namespace doorbell::cuda

// X(name, suffix of its symbol, the CUDA version that brought that symbol, parameters). The symbol
// without the suffix may exist too, with other parameters. These are what the runtime calls.
// clang-format off
#define DOORBELL_CUDA_RUNTIME_CALLS(X) \
  X(cuCtxPopCurrent, _v2, 4000, (CUcontext*)) \
  X(cuCtxPushCurrent, _v2, 4000, (CUcontext)) \
  X(cuDeviceGet, , 2000, (CUdevice*, int)) \
  X(cuDeviceGetAttribute, , 2000, (int*, int, CUdevice)) \
  X(cuDeviceGetCount, , 2000, (int*)) \
  X(cuDeviceGetName, , 2000, (char*, int, CUdevice)) \
  X(cuDevicePrimaryCtxRelease, _v2, 11000, (CUdevice)) \
  X(cuDevicePrimaryCtxRetain, , 7000, (CUcontext*, CUdevice)) \
  X(cuDeviceTotalMem, _v2, 3020, (size_t*, CUdevice)) \
  X(cuDriverGetVersion, , 2020, (int*)) \
  X(cuFuncSetAttribute, , 9000, (CUfunction, int, int)) \
  X(cuGetErrorName, , 6000, (CUresult, const char**)) \
  X(cuGetErrorString, , 6000, (CUresult, const char**)) \
  X(cuGraphAddEmptyNode, , 10000, (CUgraphNode*, CUgraph, const CUgraphNode*, size_t)) \
  X(cuGraphAddKernelNode, _v2, 12000, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_KERNEL_NODE_PARAMS_v2*)) \
  X(cuGraphCreate, , 10000, (CUgraph*, unsigned)) \
  X(cuGraphDestroy, , 10000, (CUgraph)) \
  X(cuGraphExecDestroy, , 10000, (CUgraphExec)) \
  X(cuGraphExecKernelNodeSetParams, _v2, 12000, \
    (CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v2*)) \
  X(cuGraphInstantiateWithFlags, , 11040, (CUgraphExec*, CUgraph, uint64_t)) \
  X(cuGraphLaunch, , 10000, (CUgraphExec, CUstream)) \
  X(cuGraphNodeSetEnabled, , 11060, (CUgraphExec, CUgraphNode, unsigned)) \
  X(cuInit, , 2000, (unsigned)) \
  X(cuMemAlloc, _v2, 3020, (CUdeviceptr*, size_t)) \
  X(cuMemFree, _v2, 3020, (CUdeviceptr)) \
  X(cuMemcpyDtoH, _v2, 3020, (void*, CUdeviceptr, size_t)) \
  X(cuMemcpyHtoD, _v2, 3020, (CUdeviceptr, const void*, size_t)) \
  X(cuMemsetD8, _v2, 3020, (CUdeviceptr, unsigned char, size_t)) \
  X(cuModuleGetFunction, , 2000, (CUfunction*, CUmodule, const char*)) \
  X(cuModuleGetGlobal, _v2, 3020, (CUdeviceptr*, size_t*, CUmodule, const char*)) \
  X(cuModuleLoadData, , 2000, (CUmodule*, const void*)) \
  X(cuModuleUnload, , 2000, (CUmodule)) \
  X(cuStreamSynchronize, , 2000, (CUstream))

// The simulated driver has these too.
#define DOORBELL_CUDA_OTHER_CALLS(X) \
  X(cuCtxCreate, _v4, 12050, (CUcontext*, void*, unsigned, CUdevice)) \
  X(cuCtxDestroy, _v2, 4000, (CUcontext)) \
  X(cuCtxGetCurrent, , 4000, (CUcontext*)) \
  X(cuCtxGetDevice, , 2000, (CUdevice*)) \
  X(cuCtxSetCurrent, , 4000, (CUcontext)) \
  X(cuCtxSynchronize, , 2000, ()) \
  X(cuDevicePrimaryCtxReset, _v2, 11000, (CUdevice)) \
  X(cuEventCreate, , 2000, (CUevent*, unsigned)) \
  X(cuEventDestroy, _v2, 4000, (CUevent)) \
  X(cuEventElapsedTime, _v2, 12080, (float*, CUevent, CUevent)) \
  X(cuEventQuery, , 2000, (CUevent)) \
  X(cuEventRecord, , 2000, (CUevent, CUstream)) \
  X(cuEventSynchronize, , 2000, (CUevent)) \
  X(cuFuncGetAttribute, , 2020, (int*, int, CUfunction)) \
  X(cuFuncGetParamInfo, , 12040, (CUfunction, size_t, size_t*, size_t*)) \
  X(cuGetProcAddress, _v2, 12000, (const char*, void**, int, uint64_t, int*)) \
  X(cuLaunchKernel, , 4000, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, \
                             unsigned, unsigned, CUstream, void**, void**)) \
  X(cuMemAllocHost, _v2, 3020, (void**, size_t)) \
  X(cuMemFreeHost, , 2000, (void*)) \
  X(cuMemGetAddressRange, _v2, 3020, (CUdeviceptr*, size_t*, CUdeviceptr)) \
  X(cuMemGetInfo, _v2, 3020, (size_t*, size_t*)) \
  X(cuMemHostAlloc, , 2020, (void**, size_t, unsigned)) \
  X(cuMemcpyDtoD, _v2, 3020, (CUdeviceptr, CUdeviceptr, size_t)) \
  X(cuMemcpyDtoDAsync, _v2, 3020, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
  X(cuMemcpyDtoHAsync, _v2, 3020, (void*, CUdeviceptr, size_t, CUstream)) \
  X(cuMemcpyHtoDAsync, _v2, 3020, (CUdeviceptr, const void*, size_t, CUstream)) \
  X(cuMemsetD16, _v2, 3020, (CUdeviceptr, unsigned short, size_t)) \
  X(cuMemsetD16Async, , 3020, (CUdeviceptr, unsigned short, size_t, CUstream)) \
  X(cuMemsetD32, _v2, 3020, (CUdeviceptr, unsigned, size_t)) \
  X(cuMemsetD32Async, , 3020, (CUdeviceptr, unsigned, size_t, CUstream)) \
  X(cuMemsetD8Async, , 3020, (CUdeviceptr, unsigned char, size_t, CUstream)) \
  X(cuModuleLoad, , 2000, (CUmodule*, const char*)) \
  X(cuModuleLoadDataEx, , 2010, (CUmodule*, const void*, unsigned, int*, void**)) \
  X(cuStreamCreate, , 2000, (CUstream*, unsigned)) \
  X(cuStreamDestroy, _v2, 4000, (CUstream)) \
  X(cuStreamQuery, , 2000, (CUstream)) \
  X(cuStreamWaitEvent, , 3020, (CUstream, CUevent, unsigned))

// And these, which the cuda.h of CUDA 13 does not choose.
#define DOORBELL_CUDA_ALTERNATIVE_CALLS(X) \
  X(cuCtxCreate, _v2, 3020, (CUcontext*, unsigned, CUdevice)) \
  X(cuCtxCreate, _v3, 11040, (CUcontext*, void*, int, unsigned, CUdevice)) \
  X(cuCtxGetDevice, _v2, 13000, (CUdevice*, CUcontext)) \
  X(cuCtxSynchronize, _v2, 13000, (CUcontext)) \
  X(cuEventElapsedTime, , 2000, (float*, CUevent, CUevent)) \
  X(cuGetProcAddress, , 11030, (const char*, void**, int, uint64_t))
// clang-format on

#define DOORBELL_CUDA_CALLS(X) \
  DOORBELL_CUDA_RUNTIME_CALLS(X) DOORBELL_CUDA_OTHER_CALLS(X) DOORBELL_CUDA_ALTERNATIVE_CALLS(X)
