#include "sim/libcuda/modules.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/cubin/device_code.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/symbols.h"
#include "program/placement.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/context_options.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"

namespace doorbell::libcuda {
namespace {

LoadedModule ReadCode(const CompilerLogs& logs, const std::function<cubin::DeviceCode()>& extract) {
  cubin::DeviceCode code;
  LoadedModule read;
  TranslateCodeErrors(logs, [&] {
    code = extract();
    read.module = cubin::ReadModule(code);
    if (read.module.target != TheDriver().target) {
      throw Error(fmt::format("it is for sm_{}, and the device is {}", read.module.binary_sm,
                              TheDriver().target->name),
                  "TARGET");
    }
  });
  Expect(code.compiled_ptx || code.cubin[EI_ABIVERSION] < cubin::kAbiOfCuda13 ||
             DriverVersion() >= 13000,
         CUDA_ERROR_INVALID_IMAGE);
  if (code.compiled_ptx) RemarkOnCompiledPtx();
  read.is_from_ptxas = code.is_from_ptxas;
  read.cubin_sha256 = Sha256(code.cubin);
  read.cubin = std::make_shared<const Bytes>(std::move(code.cubin));
  return read;
}

CUdeviceptr PlaceContents(const Bytes& contents, MemoryKind kind, std::string_view origin) {
  const Region region = Allocate(CurrentContext(), kind, contents.size(), origin).region;
  std::ranges::copy(contents, DeviceMemory().Find(region));
  return region.base;
}

// Gives memory to the globals and bank 3, which all the kernels share, and fills in their pointers.
void PlaceData(LoadedModule& loaded) {
  const Image& data = loaded.module.data;
  const bool is_managed = std::ranges::any_of(
      loaded.module.variables, [](const auto& variable) { return variable.second.is_managed; });
  if (!data.globals.empty()) {
    loaded.globals =
        PlaceContents(data.globals, is_managed ? MemoryKind::kManagedModule : MemoryKind::kModule,
                      "__device__ variables");
  }
  if (data.banks.contains(3)) {
    loaded.constants =
        PlaceContents(data.banks.at(3), MemoryKind::kModule, "__constant__ variables");
  }
  const auto point = [](CUdeviceptr at, CUdeviceptr to) {
    Store(DeviceMemory().Find({at, 8}), to);
  };
  for (const auto& [position, offset] : data.global_pointers) {
    point(loaded.globals + position, loaded.globals + offset);
  }
  for (const auto& [bank, position, offset] : data.relocations) {
    if (bank == 3U) point(loaded.constants + position, loaded.globals + offset);
  }
  for (const auto& [bank, position, offset] : data.constant_pointers) {
    if (!bank) point(loaded.globals + position, loaded.constants + offset);
    if (bank == 3U) point(loaded.constants + position, loaded.constants + offset);
  }
}

// The cubin reader gives a recursive kernel at least the default stack. Others that have so much
// need no more, and more does them no harm.
void RaiseStacksOf(Module& module, uint32_t bytes) {
  for (Image& image : module.kernels) {
    if (image.local_bytes >= kDefaultStackLimit) {
      image.local_bytes = std::max(image.local_bytes, bytes);
    }
  }
}

LoadedModule& OfCurrentContext(CUmodule module) {
  CUcontext context = CurrentContext();
  LoadedModule& loaded = TheDriver().modules.At(module);
  Expect(loaded.context == context, CUDA_ERROR_INVALID_HANDLE);
  return loaded;
}

CUresult LoadImage(const char* symbol, CUmodule* module, const void* image,
                   const CompilerLogs& logs) {
  return Call(symbol, Kind::kWork, [&] {
    CurrentContext();
    Expect(module != nullptr);
    *module = Install(ReadImage(image, logs));
  });
}

}  // namespace

LoadedModule ReadImage(const void* image, const CompilerLogs& logs) {
  Expect(image != nullptr);
  return ReadCode(logs, [&] { return cubin::DeviceCodeAt(image, *TheDriver().target); });
}

LoadedModule ReadImageFile(const char* path, const CompilerLogs& logs) {
  const Bytes bytes = ReadCodeFile(path);
  return ReadCode(logs, [&] { return cubin::DeviceCodeOf(bytes, *TheDriver().target); });
}

CUmodule Install(LoadedModule read) {
  Driver& driver = TheDriver();
  read.context = CurrentContext();
  PlaceData(read);
  RaiseStacksOf(read.module, OptionsOf(read.context).limits[CU_LIMIT_STACK_SIZE]);
  CUmodule handle = driver.modules.Add(std::move(read));
  LoadedModule& loaded = driver.modules.At(handle);
  for (const Image& image : loaded.module.kernels) {
    Function function = DefaultFunction(loaded.module, image);
    function.context = loaded.context;
    function.module = handle;
    loaded.functions[image.name] = driver.functions.Add(function);
  }
  return handle;
}

void Uninstall(CUmodule module) {
  Driver& driver = TheDriver();
  const LoadedModule& loaded = driver.modules.At(module);
  Drain(driver.contexts.At(loaded.context));
  for (const CUdeviceptr address : {loaded.globals, loaded.constants}) {
    if (address != 0) Release(*AllocationNear(address), CallName());
  }
  for (const auto& [name, function] : loaded.functions) driver.functions.Remove(function);
  driver.modules.Remove(module);
}

Function DefaultFunction(const Module& module, const Image& image) {
  return {.image = &image,
          .ptx_version = module.virtual_sm,
          .binary_version = module.binary_sm,
          .max_dynamic_shared_bytes =
              kDefaultSharedLimit - std::min(image.shared_bytes, kDefaultSharedLimit)};
}

void ExpectSupported(const Module& module, const char* kernel) {
  const auto found = module.unsupported.find(&Pointee(kernel));
  if (found == module.unsupported.end()) return;
  Unsupported(fmt::format("kernel {}: {}", cubin::Demangled(kernel), found->second));
}

void GetVariable(const LoadedModule& loaded, const char* name, CUdeviceptr* address,
                 size_t* bytes) {
  const Module& module = loaded.module;
  Expect(name != nullptr && (address != nullptr || bytes != nullptr));
  if (module.unsupported_variables.contains(name)) {
    Unsupported(fmt::format("variable {}: {}", cubin::Demangled(name),
                            module.unsupported_variables.at(name)));
  }
  Expect(module.variables.contains(name), CUDA_ERROR_NOT_FOUND);
  const ModuleVariable& variable = module.variables.at(name);
  const CUdeviceptr base = variable.bank ? loaded.constants : loaded.globals;
  if (base == 0 || variable.bank.value_or(3) != 3) {
    Unsupported(fmt::format("variable {}, which lies in neither the globals nor bank 3", name));
  }
  if (address != nullptr) *address = base + variable.offset;
  if (bytes != nullptr) *bytes = variable.bytes;
}

void RaiseStacks(CUcontext context, uint32_t bytes) {
  for (auto& [handle, loaded] : TheDriver().modules) {
    if (loaded.context == context) RaiseStacksOf(loaded.module, bytes);
  }
}

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    Expect(module != nullptr);
    *module = Install(ReadImageFile(path, {}));
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return LoadImage(__func__, module, image, {});
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return LoadImage(__func__, module, image, {});
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, int* options,
                            void** values) {
  return LoadImage(__func__, module, image, {count, options, values});
}

CUresult cuModuleUnload(CUmodule module) {
  return Call(__func__, Kind::kRelease, [&] {
    Expect(!TheDriver().modules.At(module).is_of_library, CUDA_ERROR_NOT_PERMITTED);
    Uninstall(module);
  });
}

CUresult cuModuleGetLoadingMode(int* mode) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    const LoadedModule& loaded = OfCurrentContext(module);
    ExpectSupported(loaded.module, name);
    Expect(loaded.functions.contains(name), CUDA_ERROR_NOT_FOUND);
    Pointee(function) = loaded.functions.at(name);
  });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return Call(__func__, Kind::kWork, [&] {
    const Module& read = TheDriver().modules.At(module).module;
    Pointee(count) = read.kernels.size() + read.unsupported.size();
  });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned most, CUmodule module) {
  return Call(__func__, Kind::kWork, [&] {
    const LoadedModule& loaded = TheDriver().modules.At(module);
    Expect(functions != nullptr);
    for (const auto& [name, reason] : loaded.module.unsupported) {
      ExpectSupported(loaded.module, name.c_str());
    }
    for (size_t i = 0; i < std::min<size_t>(most, loaded.module.kernels.size()); ++i) {
      functions[i] = loaded.functions.at(loaded.module.kernels[i].name);
    }
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module,
                              const char* name) {
  return Call(__func__, Kind::kWork,
              [&] { GetVariable(OfCurrentContext(module), name, address, bytes); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
