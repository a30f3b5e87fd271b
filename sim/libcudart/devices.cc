// The one device, its properties and its primary context; versions; and new streams and events.
#include <cstdint>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"
#include "sim/libcudart/registry.h"

namespace doorbell::libcudart {
namespace {

// The other fields are 0, as their attributes are.
cudaDeviceProp Properties() {
  cudaDeviceProp p = {};
  Check(cuDeviceGetName(p.name, sizeof p.name, 0));
  Check(cuDeviceGetUuid_v2(&p.uuid, 0));
  Check(cuDeviceTotalMem_v2(&p.totalGlobalMem, 0));
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
    p.maxGridSize[axis] = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
  }
  p.sharedMemPerBlock = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  p.regsPerBlock = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  p.warpSize = DeviceAttribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  p.memPitch = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  p.maxThreadsPerBlock = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  p.totalConstMem = DeviceAttribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  p.major = DeviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  p.minor = DeviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  p.textureAlignment = DeviceAttribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  p.texturePitchAlignment = DeviceAttribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  p.multiProcessorCount = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  p.canMapHostMemory = DeviceAttribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
  p.surfaceAlignment = DeviceAttribute(CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT);
  p.concurrentKernels = DeviceAttribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS);
  p.pciBusID = DeviceAttribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  p.asyncEngineCount = DeviceAttribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  p.unifiedAddressing = DeviceAttribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
  p.memoryBusWidth = DeviceAttribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  p.l2CacheSize = DeviceAttribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  p.persistingL2CacheMaxSize = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
  p.maxThreadsPerMultiProcessor =
      DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  p.streamPrioritiesSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED);
  p.globalL1CacheSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED);
  p.localL1CacheSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED);
  p.sharedMemPerMultiprocessor =
      DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  p.regsPerMultiprocessor = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  p.managedMemory = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
  p.concurrentManagedAccess = DeviceAttribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  p.computePreemptionSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED);
  p.canUseHostPointerForRegisteredMem =
      DeviceAttribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
  p.cooperativeLaunch = DeviceAttribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH);
  p.sharedMemPerBlockOptin = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  p.maxBlocksPerMultiProcessor = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
  p.accessPolicyMaxWindowSize = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
  p.reservedSharedMemPerBlock =
      DeviceAttribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  p.hostRegisterSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);
  p.memoryPoolsSupported = DeviceAttribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  p.deviceNumaId = DeviceAttribute(CU_DEVICE_ATTRIBUTE_NUMA_ID);
  p.hostNumaId = DeviceAttribute(CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID);
  return p;
}

// The runtime always maps host memory, so that flag is not kept.
void SetPrimaryFlags(unsigned flags) {
  Check(cuDevicePrimaryCtxSetFlags_v2(0, flags & ~CU_CTX_MAP_HOST));
}

void FindEntryPoint(const char* name, void** address, int version, uint64_t flags, int* status) {
  if (flags == 0 && CallInProgress().has_per_thread_stream) {
    flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  }
  Check(cuGetProcAddress_v2(name, address, version, flags, status));
}

}  // namespace

extern "C" {

cudaError_t cudaDriverGetVersion(int* version) {
  return Run(__func__, Needs::kNothing, [&] { Check(cuDriverGetVersion(version)); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return Run(__func__, Needs::kNothing, [&] { NotNull(version) = kRuntimeVersion; });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address, uint64_t flags, int* status) {
  return Run(__func__, Needs::kDriver,
             [&] { FindEntryPoint(name, address, kRuntimeVersion, flags, status); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned version,
                                             uint64_t flags, int* status) {
  return Run(__func__, Needs::kDriver,
             [&] { FindEntryPoint(name, address, static_cast<int>(version), flags, status); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;  // Programs read it even when there is no device.
  return Run(__func__, Needs::kDriver, [&] { Check(cuDeviceGetCount(count)); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return Run(__func__, Needs::kDriver, [&] {
    RequireDevice(device);
    NotNull(properties) = Properties();
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return Run(__func__, Needs::kDriver, [&] {
    Require(wanted != nullptr);
    NotNull(device) = 0;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return Run(__func__, Needs::kDriver, [&] { NotNull(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return Run(__func__, Needs::kDriver, [&] {
    RequireDevice(device);
    UsePrimaryContext();
  });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return Run(__func__, Needs::kDriver, [&] {
    Require(count == 0 || (count > 0 && devices != nullptr));
    for (int i = 0; i < count; ++i) RequireDevice(devices[i]);
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned are_flags_valid) {
  return Run(__func__, Needs::kDriver, [&] {
    RequireDevice(device);
    Require(are_flags_valid <= 1);
    if (are_flags_valid != 0) SetPrimaryFlags(device_flags);
    CUcontext context = nullptr;
    Check(cuDevicePrimaryCtxRetain(&context, device));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return Run(__func__, Needs::kDriver, [&] { SetPrimaryFlags(flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return Run(__func__, [&] {
    Check(cuCtxGetFlags(flags));
    *flags |= CU_CTX_MAP_HOST;
  });
}

cudaError_t cudaDeviceReset() {
  return Run(__func__, Needs::kDriver, [] {
    Check(cuDevicePrimaryCtxReset_v2(0));
    ReloadManagedVariables();
  });
}

// No device is its own peer, and there is no other.
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return Run(__func__, [] { throw CallFailed{cudaErrorInvalidDevice}; });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return Run(__func__, [&] {
    RequireDevice(peer);
    throw CallFailed{cudaErrorPeerAccessNotEnabled};
  });
}

cudaError_t cudaStreamCreate(CUstream* stream) {
  return Run(__func__, [&] { Check(cuStreamCreate(stream, 0)); });
}

cudaError_t cudaEventCreate(CUevent* event) {
  return Run(__func__, [&] { Check(cuEventCreate(event, 0)); });
}

// With no profiler attached these do nothing, on a GPU too.
cudaError_t cudaProfilerStart() {
  return Run(__func__, [] {});
}

cudaError_t cudaProfilerStop() {
  return Run(__func__, [] {});
}

}  // extern "C"
}  // namespace doorbell::libcudart
