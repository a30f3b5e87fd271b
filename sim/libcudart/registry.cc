#include "sim/libcudart/registry.h"

#include <list>
#include <map>
#include <mutex>
#include <string>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"

namespace doorbell::libcudart {
namespace {

struct Binary {
  const void* fatbin;
  std::optional<CUresult> loading;  // How it went. A failure is not tried again.
  CUlibrary library = nullptr;
  std::map<void**, std::string> managed;  // By the host's pointer to each.
};

struct DeviceSymbol {
  Binary* binary;
  std::string name;
  CUkernel kernel = nullptr;  // Once it has been asked for.
};

struct Registry {
  std::mutex mutex;
  std::list<Binary> binaries;
  std::map<const void*, DeviceSymbol> kernels;  // By host twin, as the variables are.
  std::map<const void*, DeviceSymbol> variables;
};

// Made at first use and never destroyed, since static constructors and destructors use it.
Registry& TheRegistry() {
  static Registry& registry = *new Registry;
  return registry;
}

// A managed variable is its own host twin.
void PointAtManagedVariables(Binary& binary) {
  for (const auto& [pointer, name] : binary.managed) {
    CUdeviceptr address = 0;
    Check(cuLibraryGetManaged(&address, nullptr, binary.library, name.c_str()));
    *pointer = PointerTo(address);
    TheRegistry().variables[*pointer] = {&binary, name};
  }
}

CUlibrary LibraryOf(Binary& binary) {
  if (!binary.loading) {
    binary.loading =
        cuLibraryLoadData(&binary.library, binary.fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0);
    // Done now, since the first use of a managed variable may be in a host function, which may not
    // call the driver.
    if (binary.loading == CUDA_SUCCESS) PointAtManagedVariables(binary);
  }
  Check(*binary.loading);
  return binary.library;
}

// Null if it is no kernel's host twin.
CUkernel KernelOfTwin(const void* twin) {
  const std::lock_guard lock(TheRegistry().mutex);
  const auto found = TheRegistry().kernels.find(twin);
  if (found == TheRegistry().kernels.end()) return nullptr;
  auto& [binary, name, kernel] = found->second;
  if (kernel == nullptr) {
    const CUresult result = cuLibraryGetKernel(&kernel, LibraryOf(*binary), name.c_str());
    if (result != CUDA_ERROR_NOT_FOUND) Check(result);
  }
  return kernel;
}

}  // namespace

std::optional<CUfunction> FindFunction(const void* kernel) {
  CUkernel registered = KernelOfTwin(kernel);
  void* handle = registered != nullptr ? registered : const_cast<void*>(kernel);
  CUfunction function = nullptr;
  CUresult result = cuKernelGetFunction(&function, static_cast<CUkernel>(handle));
  if (result == CUDA_ERROR_INVALID_HANDLE) {
    function = static_cast<CUfunction>(handle);
    result = cuFuncLoad(function);
  }
  if (result == CUDA_ERROR_INVALID_HANDLE) return std::nullopt;
  Check(result);
  return function;
}

CUfunction RequireFunction(const void* kernel) {
  const std::optional<CUfunction> function = FindFunction(kernel);
  if (!function) throw CallFailed{cudaErrorInvalidDeviceFunction};
  return *function;
}

const void* HostTwinOf(CUfunction function) {
  const std::lock_guard lock(TheRegistry().mutex);
  for (const auto& [twin, symbol] : TheRegistry().kernels) {
    if (symbol.kernel == nullptr) continue;
    CUfunction candidate = nullptr;
    Check(cuKernelGetFunction(&candidate, symbol.kernel));
    if (candidate == function) return twin;
  }
  return function;
}

std::optional<DeviceVariable> FindVariable(const void* twin) {
  const std::lock_guard lock(TheRegistry().mutex);
  const auto found = TheRegistry().variables.find(twin);
  if (found == TheRegistry().variables.end()) return std::nullopt;
  const DeviceSymbol symbol = found->second;
  DeviceVariable variable;
  const CUresult result = cuLibraryGetGlobal(&variable.address, &variable.bytes,
                                             LibraryOf(*symbol.binary), symbol.name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
  Check(result);
  return variable;
}

void ReloadManagedVariables() {
  const std::lock_guard lock(TheRegistry().mutex);
  for (Binary& binary : TheRegistry().binaries) {
    if (binary.library == nullptr || binary.managed.empty()) continue;
    UsePrimaryContext();
    PointAtManagedVariables(binary);
  }
}

// The calls that nvcc writes are declared in its crt/host_runtime.h. To it, a Binary* is a void**.
extern "C" {

Binary* __cudaRegisterFatBinary(const void* fatbin) {
  const std::lock_guard lock(TheRegistry().mutex);
  return &TheRegistry().binaries.emplace_back(Binary{fatbin});
}

void __cudaRegisterFatBinaryEnd(Binary* /*binary*/) {}

// At exit, or at dlclose. The code stays, since a static destructor may yet launch it, but the
// host's pointers may be about to be unmapped.
void __cudaUnregisterFatBinary(Binary* binary) {
  const std::lock_guard lock(TheRegistry().mutex);
  binary->managed.clear();
}

// Each of these three has further parameters, which say nothing that the cubin does not.
void __cudaRegisterFunction(Binary* binary, const void* twin, char* /*unused*/, const char* name) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().kernels[twin] = {binary, name};
}

void __cudaRegisterVar(Binary* binary, const void* twin, char* /*unused*/, const char* name) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().variables[twin] = {binary, name};
}

void __cudaRegisterManagedVar(Binary* binary, void** pointer, char* /*unused*/, const char* name) {
  const std::lock_guard lock(TheRegistry().mutex);
  binary->managed[pointer] = name;
}

// Before host code first uses a __managed__ variable.
char __cudaInitModule(Binary* binary) {
  return static_cast<char>(Run("a __managed__ variable", [&] {
                             const std::lock_guard lock(TheRegistry().mutex);
                             LibraryOf(*binary);
                           }) == cudaSuccess);
}

cudaError_t cudaGetKernel(CUkernel* kernel, const void* twin) {
  return Run(__func__, [&] {
    NotNull(kernel) = KernelOfTwin(twin);
    Require(*kernel != nullptr, cudaErrorInvalidDeviceFunction);
  });
}

cudaError_t cudaGetFuncBySymbol(CUfunction* function, const void* twin) {
  return Run(__func__, [&] { NotNull(function) = RequireFunction(twin); });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* twin) {
  return Run(__func__, [&] {
    const std::optional<DeviceVariable> variable = FindVariable(twin);
    if (!variable) throw CallFailed{cudaErrorInvalidSymbol};
    NotNull(address) = PointerTo(variable->address);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* twin) {
  return Run(__func__, [&] {
    const std::optional<DeviceVariable> variable = FindVariable(twin);
    if (!variable) throw CallFailed{cudaErrorInvalidSymbol};
    NotNull(bytes) = variable->bytes;
  });
}

}  // extern "C"
}  // namespace doorbell::libcudart
