// The part of the CUDA Driver API that only the simulated driver has, beyond host/cuda/api.h. Names
// are those of cuda.h, against which api_test.py holds all of this. An enum is an `int` here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "host/cuda/api.h"

#define DOORBELL_CUDA_SIMULATED_CONSTANTS(X)                         \
  X(CU_CTX_MAP_HOST, 8)                                              \
  X(CU_CTX_FLAGS_MASK, 255)                                          \
  X(CU_DEVICE_ATTRIBUTE_MAX_PITCH, 11)                               \
  X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                              \
  X(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14)                       \
  X(CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 15)                             \
  X(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 19)                     \
  X(CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT, 30)                       \
  X(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 31)                      \
  X(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 33)                              \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                       \
  X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)                 \
  X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                           \
  X(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 40)                      \
  X(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 41)                      \
  X(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 51)                 \
  X(CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 78)             \
  X(CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, 79)               \
  X(CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED, 80)                \
  X(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 83)                          \
  X(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87)   \
  X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)               \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, 90)            \
  X(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91) \
  X(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 95)                      \
  X(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 99)                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 108)           \
  X(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 109)          \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                 \
  X(CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT, 126)                  \
  X(CU_DEVICE_ATTRIBUTE_NUMA_ID, 131)                                \
  X(CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, 134)                           \
  X(CU_EVENT_BLOCKING_SYNC, 1)                                       \
  X(CU_EVENT_RECORD_EXTERNAL, 1)                                     \
  X(CU_EVENT_WAIT_EXTERNAL, 1)                                       \
  X(CU_EVENT_INTERPROCESS, 4)                                        \
  X(CU_FUNC_ATTRIBUTE_PTX_VERSION, 5)                                \
  X(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA, 7)                              \
  X(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, 10)                  \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11)                    \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12)                   \
  X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13)                    \
  X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)         \
  X(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 15)      \
  X(CU_FUNCTION_LOADING_STATE_LOADED, 1)                             \
  X(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, 2)                \
  X(CU_GRAPH_EXEC_UPDATE_SUCCESS, 0)                                 \
  X(CU_GRAPH_EXEC_UPDATE_ERROR, 1)                                   \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, 2)                  \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, 3)                 \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED, 4)                  \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, 5)                \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED, 6)                     \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE, 7)       \
  X(CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, 8)                \
  X(CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, 0)                           \
  X(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, 1)                              \
  X(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, 2)                       \
  X(CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, 3)                          \
  X(CU_GRAPH_NODE_TYPE_KERNEL, 0)                                    \
  X(CU_GRAPH_NODE_TYPE_MEMCPY, 1)                                    \
  X(CU_GRAPH_NODE_TYPE_MEMSET, 2)                                    \
  X(CU_GRAPH_NODE_TYPE_HOST, 3)                                      \
  X(CU_GRAPH_NODE_TYPE_GRAPH, 4)                                     \
  X(CU_GRAPH_NODE_TYPE_EMPTY, 5)                                     \
  X(CU_GRAPH_NODE_TYPE_WAIT_EVENT, 6)                                \
  X(CU_GRAPH_NODE_TYPE_EVENT_RECORD, 7)                              \
  X(CU_GRAPH_NODE_TYPE_MEM_ALLOC, 10)                                \
  X(CU_GRAPH_NODE_TYPE_MEM_FREE, 11)                                 \
  X(CU_GRAPH_NODE_TYPE_CONDITIONAL, 13)                              \
  X(CU_JIT_INPUT_CUBIN, 0)                                           \
  X(CU_JIT_INPUT_PTX, 1)                                             \
  X(CU_JIT_INPUT_FATBINARY, 2)                                       \
  X(CU_JIT_INPUT_NVVM, 5)                                            \
  X(CU_JIT_INFO_LOG_BUFFER, 3)                                       \
  X(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4)                            \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                      \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                           \
  X(CU_LAUNCH_ATTRIBUTE_IGNORE, 0)                                   \
  X(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, 1)                     \
  X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                              \
  X(CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, 3)                   \
  X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                        \
  X(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 5)     \
  X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)        \
  X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, 7)                       \
  X(CU_LAUNCH_ATTRIBUTE_PRIORITY, 8)                                 \
  X(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, 9)                      \
  X(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 10)                         \
  X(CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION, 11)             \
  X(CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, 12)                 \
  X(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, 13)            \
  X(CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 14)        \
  X(CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 16)          \
  X(CU_LIMIT_STACK_SIZE, 0)                                          \
  X(CU_LIMIT_PRINTF_FIFO_SIZE, 1)                                    \
  X(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                                    \
  X(CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 3)                              \
  X(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 4)                    \
  X(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 5)                            \
  X(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 6)                            \
  X(CU_MEM_ACCESS_FLAGS_PROT_NONE, 0)                                \
  X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3)                           \
  X(CU_MEM_ADVISE_SET_READ_MOSTLY, 1)                                \
  X(CU_MEM_ADVISE_UNSET_READ_MOSTLY, 2)                              \
  X(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, 3)                         \
  X(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, 4)                       \
  X(CU_MEM_ADVISE_SET_ACCESSED_BY, 5)                                \
  X(CU_MEM_ADVISE_UNSET_ACCESSED_BY, 6)                              \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                         \
  X(CU_MEM_ATTACH_HOST, 2)                                           \
  X(CU_MEM_ATTACH_SINGLE, 4)                                         \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                  \
  X(CU_MEM_LOCATION_TYPE_HOST, 2)                                    \
  X(CU_MEM_LOCATION_TYPE_HOST_NUMA, 3)                               \
  X(CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, 4)                       \
  X(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 1)                           \
  X(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, 2)                    \
  X(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, 3)                           \
  X(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, 4)                \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                                     \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                    \
  X(CU_MEMHOSTALLOC_WRITECOMBINED, 4)                                \
  X(CU_MEMHOSTREGISTER_PORTABLE, 1)                                  \
  X(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                 \
  X(CU_MEMHOSTREGISTER_IOMEMORY, 4)                                  \
  X(CU_MEMHOSTREGISTER_READ_ONLY, 8)                                 \
  X(CU_MEMORYTYPE_HOST, 1)                                           \
  X(CU_MEMORYTYPE_DEVICE, 2)                                         \
  X(CU_MEMORYTYPE_ARRAY, 3)                                          \
  X(CU_MEMORYTYPE_UNIFIED, 4)                                        \
  X(CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 1)              \
  X(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 2)                    \
  X(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 3)            \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                            \
  X(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)                         \
  X(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, 6)                            \
  X(CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 7)                             \
  X(CU_MEMPOOL_ATTR_USED_MEM_HIGH, 8)                                \
  X(CU_MODULE_LAZY_LOADING, 2)                                       \
  X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                 \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                             \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                          \
  X(CU_POINTER_ATTRIBUTE_HOST_POINTER, 4)                            \
  X(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, 6)                             \
  X(CU_POINTER_ATTRIBUTE_BUFFER_ID, 7)                               \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                              \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                          \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                       \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                             \
  X(CU_POINTER_ATTRIBUTE_MAPPED, 13)                                 \
  X(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, 16)                           \
  X(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, 17)                         \
  X(CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE, 1)                     \
  X(CU_STREAM_ADD_CAPTURE_DEPENDENCIES, 0)                           \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                                \
  X(CU_STREAM_CAPTURE_MODE_GLOBAL, 0)                                \
  X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                              \
  X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                          \
  X(CU_STREAM_CAPTURE_STATUS_INVALIDATED, 2)                         \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                               \
  X(CU_STREAM_SET_CAPTURE_DEPENDENCIES, 1)                           \
  X(CUDA_GRAPH_INSTANTIATE_SUCCESS, 0)                               \
  X(CUDA_GRAPH_INSTANTIATE_ERROR, 1)                                 \
  X(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH, 1)              \
  X(CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD, 2)                           \
  X(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH, 4)                    \
  X(CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY, 8)

namespace doorbell::cuda {

#define DOORBELL_CONSTANT(name, value) inline constexpr int name = (value);
DOORBELL_CUDA_SIMULATED_CONSTANTS(DOORBELL_CONSTANT)
#undef DOORBELL_CONSTANT

// The handles CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
inline constexpr uintptr_t kLegacyStream = 1;
inline constexpr uintptr_t kPerThreadStream = 2;

using CUkernel = struct KernelHandle*;
using CUlibrary = struct LibraryHandle*;
using CUlinkState = struct LinkHandle*;
using CUmemoryPool = struct PoolHandle*;

using CUhostFn = void (*)(void*);
using CUoccupancyB2DSize = size_t (*)(int);
using CUstreamCallback = void (*)(CUstream, CUresult, void*);

struct CUuuid {
  char bytes[16];
};

union CUlaunchAttributeValue {
  alignas(8) char pad[64];
  int cooperative;
  int priority;
  int programmaticStreamSerializationAllowed;
  struct {
    int deviceUpdatable;
  } deviceUpdatableKernelNode;
  struct {
    unsigned x, y, z;
  } clusterDim;
};

struct CUlaunchAttribute {
  int id;
  CUlaunchAttributeValue value;
};

struct CUlaunchConfig {
  unsigned gridDimX, gridDimY, gridDimZ;
  unsigned blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  CUstream hStream;
  CUlaunchAttribute* attrs;
  unsigned numAttrs;
};

struct CUDA_MEMCPY2D {
  size_t srcXInBytes, srcY;
  int srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  void* srcArray;
  size_t srcPitch;
  size_t dstXInBytes, dstY;
  int dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  void* dstArray;
  size_t dstPitch;
  size_t WidthInBytes, Height;
};

struct CUDA_MEMCPY3D {
  size_t srcXInBytes, srcY, srcZ, srcLOD;
  int srcMemoryType;
  const void* srcHost;
  CUdeviceptr srcDevice;
  void* srcArray;
  void* reserved0;
  size_t srcPitch, srcHeight;
  size_t dstXInBytes, dstY, dstZ, dstLOD;
  int dstMemoryType;
  void* dstHost;
  CUdeviceptr dstDevice;
  void* dstArray;
  void* reserved1;
  size_t dstPitch, dstHeight;
  size_t WidthInBytes, Height, Depth;
};

struct CUDA_MEMSET_NODE_PARAMS {
  CUdeviceptr dst;
  size_t pitch;
  unsigned value;
  unsigned elementSize;
  size_t width, height;
};

struct CUDA_HOST_NODE_PARAMS {
  CUhostFn fn;
  void* userData;
};

struct CUmemLocation {
  int type;
  int id;
};

struct CUmemAccessDesc {
  CUmemLocation location;
  int flags;
};

struct CUmemPoolProps {
  int allocType;
  int handleTypes;
  CUmemLocation location;
  void* win32SecurityAttributes;
  size_t maxSize;
  unsigned short usage;
  unsigned char reserved[54];
};

struct CUDA_MEM_ALLOC_NODE_PARAMS {
  CUmemPoolProps poolProps;
  const CUmemAccessDesc* accessDescs;
  size_t accessDescCount;
  size_t bytesize;
  CUdeviceptr dptr;
};

struct CUDA_GRAPH_INSTANTIATE_PARAMS {
  uint64_t flags;
  CUstream hUploadStream;
  CUgraphNode hErrNode_out;
  int result_out;
};

struct CUgraphEdgeData {
  unsigned char from_port, to_port, type;
  unsigned char reserved[5];
};

struct CUgraphExecUpdateResultInfo {
  int result;
  CUgraphNode errorNode;
  CUgraphNode errorFromNode;
};

}  // namespace doorbell::cuda

// The rows are as in host/cuda/api.h.
// clang-format off
#define DOORBELL_CUDA_DEVICE_CALLS(X) \
  X(cuCtxGetApiVersion, , 3020, (CUcontext, unsigned*)) \
  X(cuCtxGetCacheConfig, , 3020, (int*)) \
  X(cuCtxGetFlags, , 7000, (unsigned*)) \
  X(cuCtxGetId, , 12000, (CUcontext, uint64_t*)) \
  X(cuCtxGetLimit, , 3010, (size_t*, int)) \
  X(cuCtxGetSharedMemConfig, , 4020, (int*)) \
  X(cuCtxGetStreamPriorityRange, , 5050, (int*, int*)) \
  X(cuCtxResetPersistingL2Cache, , 11000, ()) \
  X(cuCtxSetCacheConfig, , 3020, (int)) \
  X(cuCtxSetFlags, , 12010, (unsigned)) \
  X(cuCtxSetLimit, , 3010, (int, size_t)) \
  X(cuCtxSetSharedMemConfig, , 4020, (int)) \
  X(cuDeviceCanAccessPeer, , 4000, (int*, CUdevice, CUdevice)) \
  X(cuDeviceComputeCapability, , 2000, (int*, int*, CUdevice)) \
  X(cuDeviceGetByPCIBusId, , 4010, (CUdevice*, const char*)) \
  X(cuDeviceGetP2PAttribute, , 8000, (int*, int, CUdevice, CUdevice)) \
  X(cuDeviceGetPCIBusId, , 4010, (char*, int, CUdevice)) \
  X(cuDeviceGetUuid, _v2, 11040, (CUuuid*, CUdevice)) \
  X(cuDevicePrimaryCtxGetState, , 7000, (CUdevice, unsigned*, int*)) \
  X(cuDevicePrimaryCtxSetFlags, _v2, 11000, (CUdevice, unsigned))

#define DOORBELL_CUDA_CODE_CALLS(X) \
  X(cuFuncGetModule, , 11000, (CUmodule*, CUfunction)) \
  X(cuFuncGetName, , 12030, (const char**, CUfunction)) \
  X(cuFuncIsLoaded, , 12040, (int*, CUfunction)) \
  X(cuFuncLoad, , 12040, (CUfunction)) \
  X(cuFuncSetCacheConfig, , 3000, (CUfunction, int)) \
  X(cuFuncSetSharedMemConfig, , 4020, (CUfunction, int)) \
  X(cuKernelGetAttribute, , 12000, (int*, int, CUkernel, CUdevice)) \
  X(cuKernelGetFunction, , 12000, (CUfunction*, CUkernel)) \
  X(cuKernelGetLibrary, , 12050, (CUlibrary*, CUkernel)) \
  X(cuKernelGetName, , 12030, (const char**, CUkernel)) \
  X(cuKernelGetParamInfo, , 12040, (CUkernel, size_t, size_t*, size_t*)) \
  X(cuKernelSetAttribute, , 12000, (int, int, CUkernel, CUdevice)) \
  X(cuKernelSetCacheConfig, , 12000, (CUkernel, int, CUdevice)) \
  X(cuLaunchCooperativeKernel, , 9000, \
    (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
    void**)) \
  X(cuLaunchKernelEx, , 11060, (const CUlaunchConfig*, CUfunction, void**, void**)) \
  X(cuLibraryEnumerateKernels, , 12040, (CUkernel*, unsigned, CUlibrary)) \
  X(cuLibraryGetGlobal, , 12000, (CUdeviceptr*, size_t*, CUlibrary, const char*)) \
  X(cuLibraryGetKernel, , 12000, (CUkernel*, CUlibrary, const char*)) \
  X(cuLibraryGetKernelCount, , 12040, (unsigned*, CUlibrary)) \
  X(cuLibraryGetManaged, , 12000, (CUdeviceptr*, size_t*, CUlibrary, const char*)) \
  X(cuLibraryGetModule, , 12000, (CUmodule*, CUlibrary)) \
  X(cuLibraryLoadData, , 12000, \
    (CUlibrary*, const void*, int*, void**, unsigned, int*, void**, unsigned)) \
  X(cuLibraryLoadFromFile, , 12000, \
    (CUlibrary*, const char*, int*, void**, unsigned, int*, void**, unsigned)) \
  X(cuLibraryUnload, , 12000, (CUlibrary)) \
  X(cuLinkAddData, _v2, 6050, \
    (CUlinkState, int, void*, size_t, const char*, unsigned, int*, void**)) \
  X(cuLinkAddFile, _v2, 6050, (CUlinkState, int, const char*, unsigned, int*, void**)) \
  X(cuLinkComplete, , 5050, (CUlinkState, void**, size_t*)) \
  X(cuLinkCreate, _v2, 6050, (unsigned, int*, void**, CUlinkState*)) \
  X(cuLinkDestroy, , 5050, (CUlinkState)) \
  X(cuModuleEnumerateFunctions, , 12040, (CUfunction*, unsigned, CUmodule)) \
  X(cuModuleGetFunctionCount, , 12040, (unsigned*, CUmodule)) \
  X(cuModuleGetLoadingMode, , 11070, (int*)) \
  X(cuModuleLoadFatBinary, , 2000, (CUmodule*, const void*)) \
  X(cuOccupancyAvailableDynamicSMemPerBlock, , 10020, (size_t*, CUfunction, int, int)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050, (int*, CUfunction, int, size_t)) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000, \
    (int*, CUfunction, int, size_t, unsigned)) \
  X(cuOccupancyMaxPotentialBlockSize, , 6050, \
    (int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int)) \
  X(cuOccupancyMaxPotentialBlockSizeWithFlags, , 7000, \
    (int*, int*, CUfunction, CUoccupancyB2DSize, size_t, int, unsigned))

#define DOORBELL_CUDA_MEMORY_CALLS(X) \
  X(cuDeviceGetDefaultMemPool, , 11020, (CUmemoryPool*, CUdevice)) \
  X(cuDeviceGetMemPool, , 11020, (CUmemoryPool*, CUdevice)) \
  X(cuDeviceSetMemPool, , 11020, (CUdevice, CUmemoryPool)) \
  X(cuMemAdvise, _v2, 12020, (CUdeviceptr, size_t, int, CUmemLocation)) \
  X(cuMemAllocAsync, , 11020, (CUdeviceptr*, size_t, CUstream)) \
  X(cuMemAllocFromPoolAsync, , 11020, (CUdeviceptr*, size_t, CUmemoryPool, CUstream)) \
  X(cuMemAllocManaged, , 6000, (CUdeviceptr*, size_t, unsigned)) \
  X(cuMemAllocPitch, _v2, 3020, (CUdeviceptr*, size_t*, size_t, size_t, unsigned)) \
  X(cuMemFreeAsync, , 11020, (CUdeviceptr, CUstream)) \
  X(cuMemHostGetDevicePointer, _v2, 3020, (CUdeviceptr*, void*, unsigned)) \
  X(cuMemHostGetFlags, , 2030, (unsigned*, void*)) \
  X(cuMemHostRegister, _v2, 6050, (void*, size_t, unsigned)) \
  X(cuMemHostUnregister, , 4000, (void*)) \
  X(cuMemPoolCreate, , 11020, (CUmemoryPool*, const CUmemPoolProps*)) \
  X(cuMemPoolDestroy, , 11020, (CUmemoryPool)) \
  X(cuMemPoolGetAccess, , 11020, (int*, CUmemoryPool, CUmemLocation*)) \
  X(cuMemPoolGetAttribute, , 11020, (CUmemoryPool, int, void*)) \
  X(cuMemPoolSetAccess, , 11020, (CUmemoryPool, const CUmemAccessDesc*, size_t)) \
  X(cuMemPoolSetAttribute, , 11020, (CUmemoryPool, int, void*)) \
  X(cuMemPoolTrimTo, , 11020, (CUmemoryPool, size_t)) \
  X(cuMemPrefetchAsync, _v2, 12020, (CUdeviceptr, size_t, CUmemLocation, unsigned, CUstream)) \
  X(cuMemRangeGetAttribute, , 8000, (void*, size_t, int, CUdeviceptr, size_t)) \
  X(cuMemcpy, , 4000, (CUdeviceptr, CUdeviceptr, size_t)) \
  X(cuMemcpy2DAsync, _v2, 3020, (const CUDA_MEMCPY2D*, CUstream)) \
  X(cuMemcpy2DUnaligned, _v2, 3020, (const CUDA_MEMCPY2D*)) \
  X(cuMemcpy2D, _v2, 3020, (const CUDA_MEMCPY2D*)) \
  X(cuMemcpy3DAsync, _v2, 3020, (const CUDA_MEMCPY3D*, CUstream)) \
  X(cuMemcpy3D, _v2, 3020, (const CUDA_MEMCPY3D*)) \
  X(cuMemcpyAsync, , 4000, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
  X(cuMemcpyPeer, , 4000, (CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t)) \
  X(cuMemcpyPeerAsync, , 4000, (CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream)) \
  X(cuMemsetD2D16Async, , 3020, (CUdeviceptr, size_t, unsigned short, size_t, size_t, CUstream)) \
  X(cuMemsetD2D16, _v2, 3020, (CUdeviceptr, size_t, unsigned short, size_t, size_t)) \
  X(cuMemsetD2D32Async, , 3020, (CUdeviceptr, size_t, unsigned, size_t, size_t, CUstream)) \
  X(cuMemsetD2D32, _v2, 3020, (CUdeviceptr, size_t, unsigned, size_t, size_t)) \
  X(cuMemsetD2D8Async, , 3020, (CUdeviceptr, size_t, unsigned char, size_t, size_t, CUstream)) \
  X(cuMemsetD2D8, _v2, 3020, (CUdeviceptr, size_t, unsigned char, size_t, size_t)) \
  X(cuPointerGetAttribute, , 4000, (void*, int, CUdeviceptr)) \
  X(cuPointerGetAttributes, , 7000, (unsigned, int*, void**, CUdeviceptr)) \
  X(cuPointerSetAttribute, , 6000, (const void*, int, CUdeviceptr))

#define DOORBELL_CUDA_STREAM_CALLS(X) \
  X(cuEventRecordWithFlags, , 11010, (CUevent, CUstream, unsigned)) \
  X(cuLaunchHostFunc, , 10000, (CUstream, CUhostFn, void*)) \
  X(cuStreamAddCallback, , 5000, (CUstream, CUstreamCallback, void*, unsigned)) \
  X(cuStreamAttachMemAsync, , 6000, (CUstream, CUdeviceptr, size_t, unsigned)) \
  X(cuStreamBeginCaptureToGraph, , 12030, \
    (CUstream, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, int)) \
  X(cuStreamBeginCapture, _v2, 10010, (CUstream, int)) \
  X(cuStreamCopyAttributes, , 11000, (CUstream, CUstream)) \
  X(cuStreamCreateWithPriority, , 5050, (CUstream*, unsigned, int)) \
  X(cuStreamEndCapture, , 10000, (CUstream, CUgraph*)) \
  X(cuStreamGetAttribute, , 11000, (CUstream, int, CUlaunchAttributeValue*)) \
  X(cuStreamGetCaptureInfo, _v3, 12030, \
    (CUstream, int*, uint64_t*, CUgraph*, const CUgraphNode**, const CUgraphEdgeData**, size_t*)) \
  X(cuStreamGetCtx, , 9020, (CUstream, CUcontext*)) \
  X(cuStreamGetDevice, , 12080, (CUstream, CUdevice*)) \
  X(cuStreamGetFlags, , 5050, (CUstream, unsigned*)) \
  X(cuStreamGetId, , 12000, (CUstream, uint64_t*)) \
  X(cuStreamGetPriority, , 5050, (CUstream, int*)) \
  X(cuStreamIsCapturing, , 10000, (CUstream, int*)) \
  X(cuStreamSetAttribute, , 11000, (CUstream, int, const CUlaunchAttributeValue*)) \
  X(cuStreamUpdateCaptureDependencies, _v2, 12030, \
    (CUstream, CUgraphNode*, const CUgraphEdgeData*, size_t, unsigned)) \
  X(cuThreadExchangeStreamCaptureMode, , 10010, (int*))

#define DOORBELL_CUDA_GRAPH_CALLS(X) \
  X(cuDeviceGetGraphMemAttribute, , 11040, (CUdevice, int, void*)) \
  X(cuDeviceGraphMemTrim, , 11040, (CUdevice)) \
  X(cuDeviceSetGraphMemAttribute, , 11040, (CUdevice, int, void*)) \
  X(cuGraphAddChildGraphNode, , 10000, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUgraph)) \
  X(cuGraphAddDependencies, _v2, 12030, \
    (CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData*, size_t)) \
  X(cuGraphAddEventRecordNode, , 11010, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)) \
  X(cuGraphAddEventWaitNode, , 11010, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUevent)) \
  X(cuGraphAddHostNode, , 10000, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_HOST_NODE_PARAMS*)) \
  X(cuGraphAddMemAllocNode, , 11040, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUDA_MEM_ALLOC_NODE_PARAMS*)) \
  X(cuGraphAddMemFreeNode, , 11040, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, CUdeviceptr)) \
  X(cuGraphAddMemcpyNode, , 10000, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMCPY3D*, CUcontext)) \
  X(cuGraphAddMemsetNode, , 10000, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMSET_NODE_PARAMS*, \
    CUcontext)) \
  X(cuGraphChildGraphNodeGetGraph, , 10000, (CUgraphNode, CUgraph*)) \
  X(cuGraphClone, , 10000, (CUgraph*, CUgraph)) \
  X(cuGraphDebugDotPrint, , 11030, (CUgraph, const char*, unsigned)) \
  X(cuGraphDestroyNode, , 10000, (CUgraphNode)) \
  X(cuGraphEventRecordNodeGetEvent, , 11010, (CUgraphNode, CUevent*)) \
  X(cuGraphEventRecordNodeSetEvent, , 11010, (CUgraphNode, CUevent)) \
  X(cuGraphEventWaitNodeGetEvent, , 11010, (CUgraphNode, CUevent*)) \
  X(cuGraphEventWaitNodeSetEvent, , 11010, (CUgraphNode, CUevent)) \
  X(cuGraphExecChildGraphNodeSetParams, , 11010, (CUgraphExec, CUgraphNode, CUgraph)) \
  X(cuGraphExecEventRecordNodeSetEvent, , 11010, (CUgraphExec, CUgraphNode, CUevent)) \
  X(cuGraphExecEventWaitNodeSetEvent, , 11010, (CUgraphExec, CUgraphNode, CUevent)) \
  X(cuGraphExecGetFlags, , 12000, (CUgraphExec, uint64_t*)) \
  X(cuGraphExecHostNodeSetParams, , 10020, \
    (CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS*)) \
  X(cuGraphExecMemcpyNodeSetParams, , 10020, \
    (CUgraphExec, CUgraphNode, const CUDA_MEMCPY3D*, CUcontext)) \
  X(cuGraphExecMemsetNodeSetParams, , 10020, \
    (CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*, CUcontext)) \
  X(cuGraphExecUpdate, _v2, 12000, (CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo*)) \
  X(cuGraphGetEdges, _v2, 12030, (CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData*, size_t*)) \
  X(cuGraphGetNodes, , 10000, (CUgraph, CUgraphNode*, size_t*)) \
  X(cuGraphGetRootNodes, , 10000, (CUgraph, CUgraphNode*, size_t*)) \
  X(cuGraphHostNodeGetParams, , 10000, (CUgraphNode, CUDA_HOST_NODE_PARAMS*)) \
  X(cuGraphHostNodeSetParams, , 10000, (CUgraphNode, const CUDA_HOST_NODE_PARAMS*)) \
  X(cuGraphInstantiateWithParams, , 12000, \
    (CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*)) \
  X(cuGraphKernelNodeGetAttribute, , 11000, (CUgraphNode, int, CUlaunchAttributeValue*)) \
  X(cuGraphKernelNodeGetParams, _v2, 12000, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS_v2*)) \
  X(cuGraphKernelNodeSetAttribute, , 11000, (CUgraphNode, int, const CUlaunchAttributeValue*)) \
  X(cuGraphKernelNodeSetParams, _v2, 12000, (CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v2*)) \
  X(cuGraphMemAllocNodeGetParams, , 11040, (CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS*)) \
  X(cuGraphMemFreeNodeGetParams, , 11040, (CUgraphNode, CUdeviceptr*)) \
  X(cuGraphMemcpyNodeGetParams, , 10000, (CUgraphNode, CUDA_MEMCPY3D*)) \
  X(cuGraphMemcpyNodeSetParams, , 10000, (CUgraphNode, const CUDA_MEMCPY3D*)) \
  X(cuGraphMemsetNodeGetParams, , 10000, (CUgraphNode, CUDA_MEMSET_NODE_PARAMS*)) \
  X(cuGraphMemsetNodeSetParams, , 10000, (CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)) \
  X(cuGraphNodeFindInClone, , 10000, (CUgraphNode*, CUgraphNode, CUgraph)) \
  X(cuGraphNodeGetDependencies, _v2, 12030, \
    (CUgraphNode, CUgraphNode*, CUgraphEdgeData*, size_t*)) \
  X(cuGraphNodeGetDependentNodes, _v2, 12030, \
    (CUgraphNode, CUgraphNode*, CUgraphEdgeData*, size_t*)) \
  X(cuGraphNodeGetEnabled, , 11060, (CUgraphExec, CUgraphNode, unsigned*)) \
  X(cuGraphNodeGetType, , 10000, (CUgraphNode, int*)) \
  X(cuGraphRemoveDependencies, _v2, 12030, \
    (CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData*, size_t)) \
  X(cuGraphUpload, , 11010, (CUgraphExec, CUstream))

// The second names of calls, in which the null stream is the calling thread's own default stream.
// X(name, suffix of its symbol, further suffix, the CUDA version that brought it, parameter count).
#define DOORBELL_CUDA_PER_THREAD_CALLS(X) \
  X(cuEventRecord, , _ptsz, 7000, 2) \
  X(cuEventRecordWithFlags, , _ptsz, 11010, 3) \
  X(cuGraphInstantiateWithParams, , _ptsz, 12000, 3) \
  X(cuGraphLaunch, , _ptsz, 10000, 2) \
  X(cuGraphUpload, , _ptsz, 11010, 2) \
  X(cuLaunchCooperativeKernel, , _ptsz, 9000, 10) \
  X(cuLaunchHostFunc, , _ptsz, 10000, 3) \
  X(cuLaunchKernel, , _ptsz, 7000, 11) \
  X(cuLaunchKernelEx, , _ptsz, 11060, 4) \
  X(cuMemAllocAsync, , _ptsz, 11020, 3) \
  X(cuMemAllocFromPoolAsync, , _ptsz, 11020, 4) \
  X(cuMemFreeAsync, , _ptsz, 11020, 2) \
  X(cuMemPrefetchAsync, _v2, _ptsz, 12020, 5) \
  X(cuMemcpy, , _ptds, 7000, 3) \
  X(cuMemcpy2D, _v2, _ptds, 7000, 1) \
  X(cuMemcpy2DAsync, _v2, _ptsz, 7000, 2) \
  X(cuMemcpy2DUnaligned, _v2, _ptds, 7000, 1) \
  X(cuMemcpy3D, _v2, _ptds, 7000, 1) \
  X(cuMemcpy3DAsync, _v2, _ptsz, 7000, 2) \
  X(cuMemcpyAsync, , _ptsz, 7000, 4) \
  X(cuMemcpyDtoD, _v2, _ptds, 7000, 3) \
  X(cuMemcpyDtoDAsync, _v2, _ptsz, 7000, 4) \
  X(cuMemcpyDtoH, _v2, _ptds, 7000, 3) \
  X(cuMemcpyDtoHAsync, _v2, _ptsz, 7000, 4) \
  X(cuMemcpyHtoD, _v2, _ptds, 7000, 3) \
  X(cuMemcpyHtoDAsync, _v2, _ptsz, 7000, 4) \
  X(cuMemcpyPeer, , _ptds, 7000, 5) \
  X(cuMemcpyPeerAsync, , _ptsz, 7000, 6) \
  X(cuMemsetD16, _v2, _ptds, 7000, 3) \
  X(cuMemsetD16Async, , _ptsz, 7000, 4) \
  X(cuMemsetD2D16, _v2, _ptds, 7000, 5) \
  X(cuMemsetD2D16Async, , _ptsz, 7000, 6) \
  X(cuMemsetD2D32, _v2, _ptds, 7000, 5) \
  X(cuMemsetD2D32Async, , _ptsz, 7000, 6) \
  X(cuMemsetD2D8, _v2, _ptds, 7000, 5) \
  X(cuMemsetD2D8Async, , _ptsz, 7000, 6) \
  X(cuMemsetD32, _v2, _ptds, 7000, 3) \
  X(cuMemsetD32Async, , _ptsz, 7000, 4) \
  X(cuMemsetD8, _v2, _ptds, 7000, 3) \
  X(cuMemsetD8Async, , _ptsz, 7000, 4) \
  X(cuStreamAddCallback, , _ptsz, 7000, 4) \
  X(cuStreamAttachMemAsync, , _ptsz, 7000, 4) \
  X(cuStreamBeginCapture, _v2, _ptsz, 10010, 2) \
  X(cuStreamBeginCaptureToGraph, , _ptsz, 12030, 6) \
  X(cuStreamCopyAttributes, , _ptsz, 11000, 2) \
  X(cuStreamEndCapture, , _ptsz, 10000, 2) \
  X(cuStreamGetAttribute, , _ptsz, 11000, 3) \
  X(cuStreamGetCaptureInfo, _v3, _ptsz, 12030, 7) \
  X(cuStreamGetCtx, , _ptsz, 9020, 2) \
  X(cuStreamGetDevice, , _ptsz, 12080, 2) \
  X(cuStreamGetFlags, , _ptsz, 7000, 2) \
  X(cuStreamGetId, , _ptsz, 12000, 2) \
  X(cuStreamGetPriority, , _ptsz, 7000, 2) \
  X(cuStreamIsCapturing, , _ptsz, 10000, 2) \
  X(cuStreamQuery, , _ptsz, 7000, 1) \
  X(cuStreamSetAttribute, , _ptsz, 11000, 3) \
  X(cuStreamSynchronize, , _ptsz, 7000, 1) \
  X(cuStreamUpdateCaptureDependencies, _v2, _ptsz, 12030, 5) \
  X(cuStreamWaitEvent, , _ptsz, 7000, 3)
// clang-format on

#define DOORBELL_CUDA_SIMULATED_CALLS(X) \
  DOORBELL_CUDA_DEVICE_CALLS(X)          \
  DOORBELL_CUDA_CODE_CALLS(X)            \
  DOORBELL_CUDA_MEMORY_CALLS(X) DOORBELL_CUDA_STREAM_CALLS(X) DOORBELL_CUDA_GRAPH_CALLS(X)

#define DOORBELL_CUDA_ALL_CALLS(X) DOORBELL_CUDA_CALLS(X) DOORBELL_CUDA_SIMULATED_CALLS(X)

namespace doorbell::cuda {

#define DOORBELL_DECLARE(name, suffix, version, parameters) \
  extern "C" CUresult name##suffix parameters;
DOORBELL_CUDA_ALL_CALLS(DOORBELL_DECLARE)
#undef DOORBELL_DECLARE

// Gives the table of bridge.h, and none of NVIDIA's private ones.
extern "C" CUresult cuGetExportTable(const void** table, const CUuuid* id);

}  // namespace doorbell::cuda
