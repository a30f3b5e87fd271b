#include "host/cuda/kernels.h"

#include <elf.h>

#include <map>

#include "base/bytes.h"
#include "encoder/cubin/format.h"
#include "host/cuda/driver.h"
#include "host/cuda/driver_error.h"
#include "program/target/image.h"

namespace doorbell::cuda {
namespace {

void OptInToSharedMemory(const Build& build, const std::vector<CUfunction>& functions) {
  std::map<CUfunction, const ListedLaunch*> largest;
  for (const ListedLaunch& launch : build.launches) {
    const ListedLaunch*& most = largest.emplace(functions[launch.kernel], &launch).first->second;
    if (launch.dynamic_shared_bytes > most->dynamic_shared_bytes) most = &launch;
  }
  for (const auto& [function, launch] : largest) {
    const Image& image = build.images[launch->kernel];
    if (image.shared_bytes + launch->dynamic_shared_bytes <= kDefaultSharedLimit) continue;
    TheDriver().cuFuncSetAttribute("raising the shared memory of kernel " + image.name, function,
                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(launch->dynamic_shared_bytes));
  }
}

// The driver sets a stack aside for every thread that the GPU can hold, however small the launch.
void ExpectRoomForStack(const Image& image, CUdevice device) {
  if (image.local_bytes == 0) return;
  constexpr std::string_view kDoing = "describing the GPU";
  int sms = 0;
  int threads = 0;
  size_t memory = 0;
  TheDriver().cuDeviceGetAttribute(kDoing, &sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  TheDriver().cuDeviceGetAttribute(kDoing, &threads,
                                   CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
  TheDriver().cuDeviceTotalMem(kDoing, &memory, device);
  const uint64_t needed = uint64_t{image.local_bytes} * sms * threads;
  if (needed <= memory) return;
  throw DriverError(fmt::format(
      "kernel {} has a stack of {} bytes, which takes {} for the {} threads that the GPU can hold, "
      "and the GPU has {}",
      image.name, image.local_bytes, needed, sms * threads, memory));
}

// An old driver says only that the image is invalid, so this names the real cause. The version is
// checked only after a failure, since an old driver may accept the cubin.
void ExpectLoaded(std::string_view call, CUresult result, const Bytes& cubin, const Image& image) {
  if (result == CUDA_SUCCESS) return;
  const std::string failure = DescribeFailure(call, result, "loading kernel " + image.name);
  const int needed = cubin[EI_ABIVERSION] >= cubin::kAbiOfCuda13 ? 13 : 12;
  int version = 0;
  if (result == CUDA_ERROR_OUT_OF_MEMORY ||
      TheDriver().cuDriverGetVersion.Try(&version) != CUDA_SUCCESS || version / 1000 >= needed) {
    throw DriverError(failure);
  }
  throw DriverError(fmt::format(
      "the CUDA driver is too old: it is for CUDA {}.{}, and the cubins need CUDA {}; {}",
      version / 1000, version % 1000 / 10, needed, failure));
}

}  // namespace

KernelHandles LoadKernels(const Build& build, const std::vector<ProvedModule>& modules,
                          Context& context) {
  const Driver& driver = TheDriver();
  KernelHandles loaded{std::vector<CUfunction>(build.images.size()),
                       std::vector<CUmodule>(build.images.size())};
  for (const auto& [cubin, kernels] : modules) {
    const Image& first = build.images[kernels[0]];
    CUmodule module = nullptr;
    ExpectLoaded("cuModuleLoadData", driver.cuModuleLoadData.Try(&module, cubin.data()), cubin,
                 first);
    context.OnClose([name = first.name, module] {
      TheDriver().cuModuleUnload("unloading kernel " + name, module);
    });
    for (const size_t kernel : kernels) {
      const Image& image = build.images[kernel];
      ExpectRoomForStack(image, context.device());
      loaded.modules[kernel] = module;
      // A driver that loads lazily reads the code only now.
      ExpectLoaded(
          "cuModuleGetFunction",
          driver.cuModuleGetFunction.Try(&loaded.functions[kernel], module, image.name.c_str()),
          cubin, image);
    }
  }
  OptInToSharedMemory(build, loaded.functions);
  return loaded;
}

}  // namespace doorbell::cuda
