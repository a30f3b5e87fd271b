#include "host/cuda/driver.h"

#include <dlfcn.h>

namespace doorbell::cuda {
namespace {

void* Find(void* library, const char* symbol) {
  void* address = dlsym(library, symbol);
  if (address != nullptr) return address;
  throw DriverError(fmt::format("the CUDA driver is too old: it lacks {}", symbol));
}

// The library is never closed, since the driver keeps threads of its own.
Driver Open() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DriverError(fmt::format("there is no CUDA driver: {}", dlerror()));
#define DOORBELL_FIND(name, suffix, version, parameters) {#name, Find(library, #name #suffix)},
  return {DOORBELL_CUDA_RUNTIME_CALLS(DOORBELL_FIND)};
#undef DOORBELL_FIND
}

}  // namespace

const Driver& TheDriver() {
  static const Driver driver = Open();
  return driver;
}

std::string DescribeFailure(std::string_view call, CUresult result, std::string_view doing) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  const bool known = TheDriver().cuGetErrorName.Try(result, &name) == CUDA_SUCCESS &&
                     TheDriver().cuGetErrorString.Try(result, &meaning) == CUDA_SUCCESS;
  return fmt::format(
      "{} failed while {}: {}", call, doing,
      known ? fmt::format("{} ({})", meaning, name) : fmt::format("error {}", +result));
}

}  // namespace doorbell::cuda
