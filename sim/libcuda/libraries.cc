#include "sim/libcuda/libraries.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "sim/libcuda/context_options.h"
#include "sim/libcuda/devices.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/functions.h"

namespace doorbell::libcuda {
namespace {

struct Library {
  LoadedModule read;
  std::map<std::string, CUkernel> kernels;
  std::map<CUcontext, CUmodule> modules;  // A module goes when its context is reset.
};

struct LibraryKernel {
  CUlibrary library;
  Function attributes;  // What its function in each context starts with.
};

struct Libraries {
  Table<CUlibrary, Library> libraries;
  Table<CUkernel, LibraryKernel> kernels;
};

// Never destroyed, as the driver is not.
Libraries& TheLibraries() {
  static Libraries& all = *new Libraries;
  return all;
}

CUlibrary AddLibrary(LoadedModule read) {
  read.is_of_library = true;
  CUlibrary handle = TheLibraries().libraries.Add({std::move(read)});
  Library& library = TheLibraries().libraries.At(handle);
  for (const Image& image : library.read.module.kernels) {
    library.kernels[image.name] =
        TheLibraries().kernels.Add({handle, DefaultFunction(library.read.module, image)});
  }
  return handle;
}

// In the current context.
CUmodule ModuleOfLibrary(CUlibrary handle) {
  Driver& driver = TheDriver();
  Library& library = TheLibraries().libraries.At(handle);
  CUmodule& module = library.modules[CurrentContext()];
  if (driver.modules.contains(module)) return module;
  module = Install(library.read);
  for (const auto& [name, installed] : driver.modules.At(module).functions) {
    const Function& attributes = TheLibraries().kernels.At(library.kernels.at(name)).attributes;
    Function& function = driver.functions.At(installed);
    function.max_dynamic_shared_bytes = attributes.max_dynamic_shared_bytes;
    function.carveout = attributes.carveout;
    function.cache_preference = attributes.cache_preference;
  }
  return module;
}

CUfunction FunctionOfKernel(CUkernel handle) {
  const LibraryKernel& kernel = TheLibraries().kernels.At(handle);
  return TheDriver()
      .modules.At(ModuleOfLibrary(kernel.library))
      .functions.at(kernel.attributes.image->name);
}

// Applies the change to the kernel, and to its function in every context that has one.
void ChangeKernel(CUkernel handle, CUdevice device, const std::function<void(Function&)>& change) {
  ExpectDevice(device);
  Driver& driver = TheDriver();
  LibraryKernel& kernel = TheLibraries().kernels.At(handle);
  change(kernel.attributes);
  for (const auto& [context, module] : TheLibraries().libraries.At(kernel.library).modules) {
    if (!driver.modules.contains(module)) continue;
    change(
        driver.functions.At(driver.modules.At(module).functions.at(kernel.attributes.image->name)));
  }
}

}  // namespace

CUfunction AsFunction(CUfunction function_or_kernel) {
  auto* kernel = reinterpret_cast<CUkernel>(function_or_kernel);
  return TheLibraries().kernels.contains(kernel) ? FunctionOfKernel(kernel) : function_or_kernel;
}

Function& FunctionAt(CUfunction function_or_kernel) {
  return TheDriver().functions.At(AsFunction(function_or_kernel));
}

extern "C" {

// A library's own options are hints.
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, int* options, void** values,
                           unsigned count, int* /*hints*/, void** /*hint_values*/,
                           unsigned /*hint_count*/) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(library != nullptr);
    *library = AddLibrary(ReadImage(image, {count, options, values}));
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, int* options, void** values,
                               unsigned count, int* /*hints*/, void** /*hint_values*/,
                               unsigned /*hint_count*/) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(library != nullptr);
    *library = AddLibrary(ReadImageFile(path, {count, options, values}));
  });
}

CUresult cuLibraryUnload(CUlibrary handle) {
  return Call(__func__, Kind::kRelease, [&] {
    const Library& library = TheLibraries().libraries.At(handle);
    for (const auto& [context, module] : library.modules) {
      if (TheDriver().modules.contains(module)) Uninstall(module);
    }
    for (const auto& [name, kernel] : library.kernels) TheLibraries().kernels.Remove(kernel);
    TheLibraries().libraries.Remove(handle);
  });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    const Library& library = TheLibraries().libraries.At(handle);
    ExpectSupported(library.read.module, name);
    Expect(library.kernels.contains(name), CUDA_ERROR_NOT_FOUND);
    Pointee(kernel) = library.kernels.at(name);
  });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary handle) {
  return Call(__func__, Kind::kWork, [&] {
    const Module& module = TheLibraries().libraries.At(handle).read.module;
    Pointee(count) = module.kernels.size() + module.unsupported.size();
  });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned most, CUlibrary handle) {
  return Call(__func__, Kind::kWork, [&] {
    const Library& library = TheLibraries().libraries.At(handle);
    const Module& module = library.read.module;
    Expect(kernels != nullptr);
    for (const auto& [name, reason] : module.unsupported) ExpectSupported(module, name.c_str());
    for (size_t i = 0; i < std::min<size_t>(most, module.kernels.size()); ++i) {
      kernels[i] = library.kernels.at(module.kernels[i].name);
    }
  });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return Call(__func__, Kind::kWork, [&] { Pointee(module) = ModuleOfLibrary(library); });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                            const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    GetVariable(TheDriver().modules.At(ModuleOfLibrary(library)), name, address, bytes);
  });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                             const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    const LoadedModule& loaded = TheDriver().modules.At(ModuleOfLibrary(library));
    const auto found = loaded.module.variables.find(&Pointee(name));
    Expect(found == loaded.module.variables.end() || found->second.is_managed,
           CUDA_ERROR_NOT_FOUND);
    GetVariable(loaded, name, address, bytes);
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return Call(__func__, Kind::kWork, [&] { Pointee(function) = FunctionOfKernel(kernel); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return Call(__func__, Kind::kWork,
              [&] { Pointee(library) = TheLibraries().kernels.At(kernel).library; });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return Call(__func__, Kind::kWork, [&] {
    Pointee(name) = TheLibraries().kernels.At(kernel).attributes.image->name.c_str();
  });
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return Call(__func__, Kind::kWork, [&] {
    GetParameter(TheLibraries().kernels.At(kernel).attributes, index, offset, bytes);
  });
}

CUresult cuKernelGetAttribute(int* value, int attribute, CUkernel kernel, CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ExpectDevice(device);
    Pointee(value) = GetAttribute(TheLibraries().kernels.At(kernel).attributes, attribute);
  });
}

CUresult cuKernelSetAttribute(int attribute, int value, CUkernel kernel, CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ChangeKernel(kernel, device,
                 [&](Function& function) { SetAttribute(function, attribute, value); });
  });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, int preference, CUdevice device) {
  return Call(__func__, Kind::kWork, [&] {
    ChangeKernel(kernel, device, [&](Function& function) {
      function.cache_preference = CachePreference(preference);
    });
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
