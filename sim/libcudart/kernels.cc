#include "sim/libcudart/kernels.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"
#include "sim/libcudart/registry.h"

namespace doorbell::libcudart {
namespace {

// What stands between <<< and >>>, until the kernel's stub takes it. It is a stack because an
// argument may itself launch, and a bare list because exit destroys a thread's own objects before
// the static destructors that may launch.
struct PendingConfiguration {
  cudaLaunchConfig_t configuration;
  PendingConfiguration* outer;
};
thread_local PendingConfiguration* pending_configuration = nullptr;

// The attributes for y and z follow that for x.
bool FitsLimits(dim3 size, int x_attribute) {
  const auto fits = [](unsigned extent, int attribute) {
    return extent >= 1 && extent <= static_cast<unsigned>(DeviceAttribute(attribute));
  };
  return fits(size.x, x_attribute) && fits(size.y, x_attribute + 1) &&
         fits(size.z, x_attribute + 2);
}

void Launch(const cudaLaunchConfig_t& configuration, const void* kernel, void** arguments) {
  const auto& [grid, block, shared_bytes, stream, attributes, attribute_count] = configuration;
  const cudaKernelNodeParams launch = {
      const_cast<void*>(kernel), grid, block,
      static_cast<unsigned>(std::min<size_t>(shared_bytes, UINT_MAX))};
  const CUlaunchConfig translated = {
      grid.x, grid.y,     grid.z,         block.x, block.y, block.z, launch.sharedMemBytes,
      stream, attributes, attribute_count};
  CheckLaunch(cuLaunchKernelEx(&translated, DriverLaunchOf(launch).func, arguments, nullptr),
              launch);
}

cudaFuncAttributes AttributesOf(CUfunction function) {
  const auto get = [&](int attribute) {
    int value = 0;
    Check(cuFuncGetAttribute(&value, attribute, function));
    return value;
  };
  // The rest are about clusters, which are not simulated.
  return {.sharedSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
          .constSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)),
          .localSizeBytes = static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
          .maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
          .binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
          .cacheModeCA = get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
          .maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
          .preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)};
}

}  // namespace

CUDA_KERNEL_NODE_PARAMS_v2 DriverLaunchOf(const cudaKernelNodeParams& launch) {
  const auto& [kernel, grid, block, shared_bytes, arguments, extra] = launch;
  const std::optional<CUfunction> function = FindFunction(kernel);
  if (!function) {
    FailAsFault("launch", "is given a function that is not a kernel of this program",
                cudaErrorInvalidDeviceFunction);
  }
  return {*function, grid.x,  grid.y,       grid.z,    block.x,
          block.y,   block.z, shared_bytes, arguments, extra};
}

void CheckLaunch(CUresult result, const cudaKernelNodeParams& launch) {
  if (result == CUDA_ERROR_INVALID_VALUE) {
    const dim3 block = launch.blockDim;
    Require(FitsLimits(launch.gridDim, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) &&
                FitsLimits(block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) &&
                int64_t{block.x} * block.y * block.z <=
                    DeviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            cudaErrorInvalidConfiguration);
  }
  Check(result);
}

extern "C" {

// `kernel<<<grid, block>>>(arguments)` pushes the configuration and calls the kernel's host twin,
// which pops it and launches. nvcc's crt/device_functions.h and crt/host_runtime.h declare these.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, CUstream stream) {
  pending_configuration =
      new PendingConfiguration{{grid, block, shared_bytes, stream}, pending_configuration};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       CUstream* stream) {
  return Run("a kernel", Needs::kNothing, [&] {
    if (pending_configuration == nullptr) {
      FailAsFault("launch", "is called without <<< >>>", cudaErrorMissingConfiguration);
    }
    const auto [configuration, outer] = *pending_configuration;
    delete pending_configuration;
    pending_configuration = outer;
    *grid = configuration.gridDim;
    *block = configuration.blockDim;
    *shared_bytes = configuration.dynamicSmemBytes;
    *stream = configuration.stream;
  });
}

// The twin keeps this handle for ever and ignores errors, so loading waits for the launch.
cudaError_t __cudaGetKernel(const void** kernel, const void* twin) {
  *kernel = twin;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, CUstream stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t __cudaLaunchKernel_ptsz(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, CUstream stream) {
  return WithPerThreadStream(
      [&] { return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream); });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, CUstream stream) {
  return Run(__func__, [&] { Launch({grid, block, shared_bytes, stream}, kernel, arguments); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* configuration, const void* kernel,
                                void** arguments) {
  return Run(__func__, [&] { Launch(NotNull(configuration), kernel, arguments); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, CUstream stream) {
  return Run(__func__, [&] {
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 1}};
    Launch({grid, block, shared_bytes, stream, &cooperative, 1}, kernel, arguments);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return Run(__func__, [&] { NotNull(attributes) = AttributesOf(RequireFunction(kernel)); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, int attribute, int value) {
  return Run(__func__,
             [&] { Check(cuFuncSetAttribute(RequireFunction(kernel), attribute, value)); });
}

cudaError_t cudaKernelSetAttributeForDevice(CUkernel kernel, int attribute, int value, int device) {
  return Run(__func__, [&] { Check(cuKernelSetAttribute(attribute, value, kernel, device)); });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, int preference) {
  return Run(__func__, [&] { Check(cuFuncSetCacheConfig(RequireFunction(kernel), preference)); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, int bank_size) {
  return Run(__func__,
             [&] { Check(cuFuncSetSharedMemConfig(RequireFunction(kernel), bank_size)); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return Run(__func__, [&] { Check(cuFuncGetName(name, RequireFunction(kernel))); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return Run(__func__,
             [&] { Check(cuFuncGetParamInfo(RequireFunction(kernel), index, offset, bytes)); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads,
                                                                shared_bytes, 0);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return Run(__func__, [&] {
    Check(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, RequireFunction(kernel),
                                                               threads, shared_bytes, flags));
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks,
                                                      int threads) {
  return Run(__func__, [&] {
    Check(cuOccupancyAvailableDynamicSMemPerBlock(bytes, RequireFunction(kernel), blocks, threads));
  });
}

}  // extern "C"
}  // namespace doorbell::libcudart
