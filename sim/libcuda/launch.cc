#include "sim/libcuda/launch.h"

#include <algorithm>

#include "base/bytes.h"
#include "encoder/submit/local_memory.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {
namespace {

uint32_t ThreadsThatRegistersAllow(const Image& image) {
  const Target& target = *TheDriver().target;
  // Registers are given to a warp 256 at a time, and to warps four at a time.
  const uint64_t warps =
      target.max_registers_per_block / AlignUp(kWarpSize * uint64_t{image.registers}, 256);
  return std::min<uint64_t>(warps / 4 * 4 * kWarpSize, target.max_threads);
}

Bytes PackedParameters(const Image& image, void** extra) {
  const uint8_t* buffer = nullptr;
  const size_t* size = nullptr;
  for (; reinterpret_cast<uintptr_t>(extra[0]) != kLaunchEnd; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    Expect(key == kLaunchBufferPointer || key == kLaunchBufferSize);
    if (key == kLaunchBufferPointer) buffer = static_cast<const uint8_t*>(extra[1]);
    if (key == kLaunchBufferSize) size = static_cast<const size_t*>(extra[1]);
  }
  const size_t bytes = size == nullptr ? 0 : *size;
  Expect(bytes <= image.parameter_bytes, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  Expect(bytes == image.parameter_bytes && (buffer != nullptr || bytes == 0));
  return {buffer, buffer + bytes};
}

Bytes GatheredParameters(const Image& image, void** pointers) {
  Bytes bytes(image.parameter_bytes);
  for (size_t i = 0; i < image.parameters.size(); ++i) {
    Expect(pointers != nullptr && pointers[i] != nullptr);
    std::memcpy(bytes.data() + image.parameters[i].position, pointers[i], image.parameters[i].size);
  }
  return bytes;
}

}  // namespace

uint32_t MaxThreads(const Image& image) {
  return std::min(ThreadsThatRegistersAllow(image), image.max_threads.value_or(UINT32_MAX));
}

KernelLaunch Prepare(const CUDA_KERNEL_NODE_PARAMS_v2& request) {
  const Target& target = *TheDriver().target;
  const Function& function = TheDriver().functions.At(request.func);
  const Image& image = *function.image;
  const Geometry geometry{{request.gridDimX, request.gridDimY, request.gridDimZ},
                          {request.blockDimX, request.blockDimY, request.blockDimZ}};
  uint32_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    Expect(geometry.grid[axis] >= 1 && geometry.grid[axis] <= target.max_grid[axis]);
    Expect(geometry.block[axis] >= 1 && geometry.block[axis] <= target.max_block[axis]);
    threads *= geometry.block[axis];
  }
  Expect(threads <= std::min(target.max_threads, image.max_threads.value_or(UINT32_MAX)));
  Expect(geometry.block == image.required_block.value_or(geometry.block));
  Expect(threads <= ThreadsThatRegistersAllow(image), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  Expect(request.sharedMemBytes <= function.max_dynamic_shared_bytes);
  Expect(submit::LocalMemoryBytes(target, image.local_bytes) <= sim::kMemoryLimit,
         CUDA_ERROR_OUT_OF_MEMORY);
  Expect(request.kernelParams == nullptr || request.extra == nullptr);
  return {request.func, geometry, request.sharedMemBytes,
          request.extra != nullptr ? PackedParameters(image, request.extra)
                                   : GatheredParameters(image, request.kernelParams)};
}

extern "C" CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** parameters, void** extra) {
  return Call(__func__, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    Expect(TheDriver().functions.At(function).context == CurrentContext(),
           CUDA_ERROR_INVALID_HANDLE);
    context.pending.emplace_back(
        std::bind_front(Execute, Prepare({function, grid_x, grid_y, grid_z, block_x, block_y,
                                          block_z, shared_bytes, parameters, extra})));
  });
}

}  // namespace doorbell::libcuda
