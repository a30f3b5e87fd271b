#include "sim/libcuda/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "encoder/cubin/symbols.h"
#include "encoder/submit/local_memory.h"
#include "program/target/target.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/libraries.h"
#include "sim/libcuda/modules.h"
#include "sim/libcuda/occupancy.h"
#include "sim/libcuda/streams.h"

namespace doorbell::libcuda {
namespace {

// Few programs look at a launch's result, so the error code alone would pass in silence.
[[noreturn]] void RefuseLaunch(const Image& image, const std::string& reason,
                               CUresult result = CUDA_ERROR_INVALID_VALUE) {
  Refute(
      {"launch", fmt::format("{} cannot be launched: {}", cubin::Demangled(image.name), reason)});
  throw Failure{result};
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
  if (bytes != image.parameter_bytes) {
    RefuseLaunch(image,
                 fmt::format("it takes {} bytes of arguments, and is given {}",
                             image.parameter_bytes, bytes),
                 bytes > image.parameter_bytes ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                               : CUDA_ERROR_INVALID_VALUE);
  }
  if (buffer == nullptr && bytes != 0) RefuseLaunch(image, "its buffer of arguments is null");
  return {buffer, buffer + bytes};
}

Bytes GatheredParameters(const Image& image, void** pointers) {
  Bytes bytes(image.parameter_bytes);
  for (size_t i = 0; i < image.parameters.size(); ++i) {
    if (pointers == nullptr || pointers[i] == nullptr) {
      RefuseLaunch(image, fmt::format("argument {} is missing", i + 1));
    }
    std::memcpy(bytes.data() + image.parameters[i].position, pointers[i], image.parameters[i].size);
  }
  return bytes;
}

std::string SizeText(const Dim3& size) {
  return fmt::format("({}, {}, {})", size[0], size[1], size[2]);
}

uint64_t VolumeOf(const Dim3& size) { return uint64_t{size[0]} * size[1] * size[2]; }

void CheckGeometry(const Image& image, const Geometry& geometry) {
  const Target& target = *TheDriver().target;
  const Dim3& grid = geometry.grid;
  const Dim3& block = geometry.block;
  // Libraries launch nothing when they are given no elements, and ignore the error.
  if (std::ranges::count(grid, 0) + std::ranges::count(block, 0) != 0) {
    Remark({"launch", fmt::format("{} is launched with no threads, which CUDA refuses",
                                  cubin::Demangled(image.name))});
    throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
  const auto expect_within = [&](const char* what, const Dim3& size, const Dim3& most) {
    if (std::ranges::equal(size, most, std::less_equal())) return;
    RefuseLaunch(image, fmt::format("its {} is {}, and the limit is {}", what, SizeText(size),
                                    SizeText(most)));
  };
  expect_within("grid", grid, target.max_grid);
  expect_within("block", block, target.max_block);
  const auto expect_threads = [&](uint32_t most, const char* reason, CUresult otherwise) {
    if (VolumeOf(block) <= most) return;
    RefuseLaunch(image,
                 fmt::format("its block has {} threads, and {} {}", VolumeOf(block), reason, most),
                 otherwise);
  };
  expect_threads(target.max_threads, "the device allows", CUDA_ERROR_INVALID_VALUE);
  expect_threads(image.max_threads.value_or(UINT32_MAX), "its __launch_bounds__ allow",
                 CUDA_ERROR_INVALID_VALUE);
  expect_threads(ThreadsThatRegistersAllow(image), "there are registers for",
                 CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  if (const Dim3 required = image.required_block.value_or(block); block != required) {
    RefuseLaunch(image, fmt::format("its block is {}, and it requires {}", SizeText(block),
                                    SizeText(required)));
  }
}

void CheckResources(const Function& function, uint32_t dynamic_shared_bytes) {
  const Target& target = *TheDriver().target;
  const Image& image = *function.image;
  if (dynamic_shared_bytes > function.max_dynamic_shared_bytes) {
    RefuseLaunch(image,
                 fmt::format("it asks for {} bytes of dynamic shared memory, and its limit is {}; "
                             "cudaFuncSetAttribute can raise that to {}",
                             dynamic_shared_bytes, function.max_dynamic_shared_bytes,
                             target.max_shared_bytes - image.shared_bytes));
  }
  if (submit::LocalMemoryBytes(target, image.local_bytes) > sim::kMemoryLimit) {
    Lack(fmt::format("kernel {}: stacks of {} bytes need more memory than the simulator has",
                     cubin::Demangled(image.name), image.local_bytes));
    throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
  }
}

// The attributes that are not named here are hints about speed.
void ApplyAttribute(const CUlaunchAttribute& attribute, KernelLaunch& launch) {
  const CUlaunchAttributeValue& value = attribute.value;
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
      if (value.cooperative != 0) MakeCooperative(launch);
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      if (std::max({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}) > 1) {
        Unsupported("clusters of blocks");
      }
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      if (value.programmaticStreamSerializationAllowed != 0) {
        Remark({"launch",
                "a launch that may overlap the one before it in its stream is run, and checked, as "
                "if it waited for that one to end"});
      }
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
      Unsupported("an event that a launch records before it ends");
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
      if (value.deviceUpdatableKernelNode.deviceUpdatable != 0) {
        Unsupported("a node that kernels update");
      }
      break;
    default:
      Expect(attribute.id >= 0 &&
             attribute.id <= CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING);
  }
}

void LaunchKernel(const CUlaunchConfig& config, CUfunction function, void** parameters,
                  void** extra) {
  Expect(FunctionAt(function).context == StreamOf(config.hStream).context,
         CUDA_ERROR_INVALID_HANDLE);
  Expect(config.attrs != nullptr || config.numAttrs == 0);
  KernelLaunch launch =
      Prepare({function, config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX,
               config.blockDimY, config.blockDimZ, config.sharedMemBytes, parameters, extra});
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    ApplyAttribute(attribute, launch);
  }
  Submit(config.hStream, std::move(launch));
}

}  // namespace

uint32_t MaxThreads(const Image& image) {
  return std::min(ThreadsThatRegistersAllow(image), image.max_threads.value_or(UINT32_MAX));
}

KernelLaunch Prepare(const CUDA_KERNEL_NODE_PARAMS_v2& request) {
  CUfunction handle =
      AsFunction(request.func != nullptr ? request.func : static_cast<CUfunction>(request.kern));
  const Function& function = TheDriver().functions.At(handle);
  const Image& image = *function.image;
  const Geometry geometry{{request.gridDimX, request.gridDimY, request.gridDimZ},
                          {request.blockDimX, request.blockDimY, request.blockDimZ}};
  CheckGeometry(image, geometry);
  CheckResources(function, request.sharedMemBytes);
  if (request.kernelParams != nullptr && request.extra != nullptr) {
    RefuseLaunch(image, "its arguments are given both one by one and in a buffer");
  }
  Bytes parameters = request.extra != nullptr ? PackedParameters(image, request.extra)
                                              : GatheredParameters(image, request.kernelParams);
  return {handle, geometry, request.sharedMemBytes, std::move(parameters)};
}

void MakeCooperative(KernelLaunch& launch) {
  const Function& function = TheDriver().functions.At(launch.function);
  const uint64_t blocks = VolumeOf(launch.geometry.grid);
  const uint64_t most =
      uint64_t{TheDriver().target->max_sms} *
      ResidentBlocks(function, VolumeOf(launch.geometry.block), launch.dynamic_shared_bytes);
  if (blocks > most) {
    RefuseLaunch(*function.image,
                 fmt::format("it is cooperative and has {} blocks, but only {} can be resident",
                             blocks, most),
                 CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  }
  launch.is_cooperative = true;
}

extern "C" {

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return Call(__func__, Kind::kWork, [&] {
    LaunchKernel({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream},
                 function, parameters, extra);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** parameters) {
  return Call(__func__, Kind::kWork, [&] {
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {.cooperative = 1}};
    LaunchKernel(
        {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, &cooperative, 1},
        function, parameters, nullptr);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                          void** extra) {
  return Call(__func__, Kind::kWork,
              [&] { LaunchKernel(Pointee(config), function, parameters, extra); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
