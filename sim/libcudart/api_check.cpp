// Compiles only if sim/libcuda/api.h and this package's headers agree with NVIDIA's. api_test.py
// compiles it, and writes layouts.h from the structs that those headers declare.

// Ours come first, since NVIDIA's rename calls by macros.
// clang-format off
#include "sim/libcudart/api.h"
#include "host/cuda/api_check.h"
#include <cuda_runtime_api.h>
// clang-format on

// These two are all of cuda_profiler_api.h, which is not in every toolkit.
extern "C" cudaError_t cudaProfilerStart(), cudaProfilerStop();

// Some are macros in cuda.h, and so take no `::`.
#define CHECK_GLOBAL_CONSTANT(name, value) static_assert((name) == (value));
DOORBELL_CUDA_SIMULATED_CONSTANTS(CHECK_GLOBAL_CONSTANT)

namespace doorbell::cuda {

SAME_NAME(CUkernel)
SAME_NAME(CUlibrary)
SAME_NAME(CUlinkState)
SAME_NAME(CUmemoryPool)

#define CHECK_STRUCT(ours, theirs) \
  STANDS_FOR(ours, ::theirs)       \
  static_assert(sizeof(ours) == sizeof(::theirs) && alignof(ours) == alignof(::theirs));
#define CHECK_FIELD(ours, theirs, our_field, their_field)                       \
  static_assert(offsetof(ours, our_field) == offsetof(::theirs, their_field) && \
                sizeof(ours::our_field) <= sizeof(::theirs::their_field));
#include "layouts.h"

DOORBELL_CUDA_SIMULATED_CALLS(CHECK_PARAMETERS)
DOORBELL_CUDA_SIMULATED_CALLS(CHECK_SYMBOL)
#define CHECK_PER_THREAD(name, suffix, ending, version, count) \
  static_assert(Same<decltype(&name##suffix), PFN_##name##_v##version##ending>());
DOORBELL_CUDA_PER_THREAD_CALLS(CHECK_PER_THREAD)

// From here on, the driver's addresses may stand for the runtime's pointers.
STANDS_FOR(CUdeviceptr, void*)
STANDS_FOR(CUdeviceptr, const void*)

}  // namespace doorbell::cuda

namespace doorbell::libcudart {

#define CHECK_FORWARDED(name, driver_call, count) \
  static_assert(Same<decltype(&driver_call), decltype(&::name)>(), #name);
DOORBELL_CUDART_FORWARDED_CALLS(CHECK_FORWARDED)
DOORBELL_CUDART_FORWARDED_QUERIES(CHECK_FORWARDED)
#define CHECK_WRITTEN(name, ...) static_assert(Same<decltype(&name), decltype(&::name)>(), #name);
DOORBELL_CUDART_WRITTEN_CALLS(CHECK_WRITTEN)
CHECK_WRITTEN(cudaGetErrorName)
CHECK_WRITTEN(cudaGetErrorString)
CHECK_WRITTEN(cudaCreateChannelDesc)

DOORBELL_CUDART_CONSTANTS(CHECK_CONSTANT)
static_assert(kRuntimeVersion / 1000 == CUDART_VERSION / 1000 && kNoDevice == cudaInvalidDeviceId);
#define CHECK_ERROR(name, value, meaning) static_assert(::cudaError##name == (value));
DOORBELL_CUDART_ERRORS(CHECK_ERROR)

// The runtime hands numbers to the driver as they are. These are the first and last of each kind.
#define CHECK_EQUAL(runtime, driver) static_assert(static_cast<int>(runtime) == ::driver);
CHECK_EQUAL(cudaDevAttrMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
CHECK_EQUAL(cudaDevAttrHostNumaId, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID)
CHECK_EQUAL(cudaDeviceScheduleSpin, CU_CTX_SCHED_SPIN)
CHECK_EQUAL(cudaDeviceMapHost, CU_CTX_MAP_HOST)
CHECK_EQUAL(cudaEventBlockingSync, CU_EVENT_BLOCKING_SYNC)
CHECK_EQUAL(cudaEventInterprocess, CU_EVENT_INTERPROCESS)
CHECK_EQUAL(cudaFuncAttributeMaxDynamicSharedMemorySize,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
CHECK_EQUAL(cudaFuncAttributeClusterSchedulingPolicyPreference,
            CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
CHECK_EQUAL(cudaFuncCachePreferShared, CU_FUNC_CACHE_PREFER_SHARED)
CHECK_EQUAL(cudaFuncCachePreferEqual, CU_FUNC_CACHE_PREFER_EQUAL)
CHECK_EQUAL(cudaGraphExecUpdateError, CU_GRAPH_EXEC_UPDATE_ERROR)
CHECK_EQUAL(cudaGraphExecUpdateErrorAttributesChanged,
            CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED)
CHECK_EQUAL(cudaGraphInstantiateFlagAutoFreeOnLaunch,
            CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
CHECK_EQUAL(cudaGraphInstantiateFlagUseNodePriority, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)
CHECK_EQUAL(cudaGraphMemAttrUsedMemCurrent, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT)
CHECK_EQUAL(cudaGraphMemAttrReservedMemHigh, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH)
CHECK_EQUAL(cudaGraphNodeTypeKernel, CU_GRAPH_NODE_TYPE_KERNEL)
CHECK_EQUAL(cudaGraphNodeTypeConditional, CU_GRAPH_NODE_TYPE_CONDITIONAL)
CHECK_EQUAL(cudaLaunchAttributeCooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
CHECK_EQUAL(cudaLaunchAttributeNvlinkUtilCentricScheduling,
            CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING)
CHECK_EQUAL(cudaLimitStackSize, CU_LIMIT_STACK_SIZE)
CHECK_EQUAL(cudaLimitPersistingL2CacheSize, CU_LIMIT_PERSISTING_L2_CACHE_SIZE)
CHECK_EQUAL(cudaMemAdviseSetReadMostly, CU_MEM_ADVISE_SET_READ_MOSTLY)
CHECK_EQUAL(cudaMemAdviseUnsetAccessedBy, CU_MEM_ADVISE_UNSET_ACCESSED_BY)
CHECK_EQUAL(cudaMemAttachGlobal, CU_MEM_ATTACH_GLOBAL)
CHECK_EQUAL(cudaMemAttachSingle, CU_MEM_ATTACH_SINGLE)
CHECK_EQUAL(cudaMemPoolReuseFollowEventDependencies,
            CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES)
CHECK_EQUAL(cudaMemPoolAttrUsedMemHigh, CU_MEMPOOL_ATTR_USED_MEM_HIGH)
CHECK_EQUAL(cudaStreamCaptureModeGlobal, CU_STREAM_CAPTURE_MODE_GLOBAL)
CHECK_EQUAL(cudaStreamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED)
CHECK_EQUAL(cudaStreamNonBlocking, CU_STREAM_NON_BLOCKING)
static_assert(cudaHostAllocMapped == CU_MEMHOSTALLOC_DEVICEMAP &&
              cudaHostRegisterReadOnly == CU_MEMHOSTREGISTER_READ_ONLY);

}  // namespace doorbell::libcudart
