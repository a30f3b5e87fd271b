#include "host/cuda/context.h"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "host/cuda/driver_error.h"

namespace doorbell::cuda {

std::vector<Gpu> ListGpus() {
  constexpr std::string_view kDoing = "looking for a GPU";
  const Driver& driver = TheDriver();
  driver.cuInit(kDoing, 0);
  int count = 0;
  driver.cuDeviceGetCount(kDoing, &count);
  std::vector<Gpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    int major = 0;
    int minor = 0;
    driver.cuDeviceGet(kDoing, &device, ordinal);
    driver.cuDeviceGetName(kDoing, name.data(), name.size() - 1, device);
    driver.cuDeviceGetAttribute(kDoing, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                device);
    driver.cuDeviceGetAttribute(kDoing, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                device);
    gpus.push_back({device, name.data(), 10 * major + minor});
  }
  return gpus;
}

Context::Context(const Target& target) {
  // An sm_89 would take sm_86 code, but the proof has sm_86's latencies and limits.
  const std::vector<Gpu> gpus = ListGpus();
  const auto found = std::ranges::find(gpus, target.sm, &Gpu::sm);
  if (found == gpus.end()) {
    std::string present;
    for (const Gpu& gpu : gpus) present += fmt::format("; '{}' is sm_{}", gpu.name, gpu.sm);
    throw DriverError(
        fmt::format("the target is {}, and there is no such GPU{}", target.name, present));
  }
  device_ = found->device;
  TheDriver().cuDevicePrimaryCtxRetain("opening " + found->name, &context_, device_);
}

Context::~Context() {
  try {
    Close();
  } catch (const DriverError&) {
    // A caller that wants this failure calls Close itself. Any other is handling an earlier error.
  }
}

void Context::Within(const std::function<void()>& action) {
  if (context_ == nullptr) throw DriverError("the GPU has been closed");
  CUcontext popped = nullptr;
  TheDriver().cuCtxPushCurrent("entering the context", context_);
  try {
    action();
  } catch (...) {
    TheDriver().cuCtxPopCurrent.Try(&popped);
    throw;
  }
  TheDriver().cuCtxPopCurrent("leaving the context", &popped);
}

void Context::Close() {
  if (context_ == nullptr) return;
  std::exception_ptr first;
  const auto attempt = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (const DriverError&) {
      if (!first) first = std::current_exception();
    }
  };
  // Other code may hold the primary context too, so releasing it may free nothing. Each resource
  // must be freed inside it, so try twice to enter it.
  for (int tries = 0; tries < 2 && !releases_.empty(); ++tries) {
    attempt([&] {
      Within([&] {
        for (; !releases_.empty(); releases_.pop_back()) attempt(releases_.back());
      });
    });
  }
  context_ = nullptr;
  attempt([&] { TheDriver().cuDevicePrimaryCtxRelease("closing the GPU", device_); });
  if (first) std::rethrow_exception(first);
}

}  // namespace doorbell::cuda
