// Code that is loaded into a context. It comes in two steps, because a library is read once and
// then installed in each context that uses it:
//
//   LoadedModule read = ReadImage(fatbin, logs);   picks or compiles a cubin, and parses it
//   CUmodule module = Install(read);               gives its variables memory, its kernels handles
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "sim/libcuda/call.h"
#include "sim/libcuda/compilation.h"

namespace doorbell::libcuda {

struct LoadedModule {
  CUcontext context = nullptr;  // Null until it is installed.
  Module module;
  CUdeviceptr globals = 0;
  CUdeviceptr constants = 0;  // Bank 3.
  std::map<std::string, CUfunction> functions;
  std::shared_ptr<const Bytes> cubin;  // What `module` was read from.
  std::string cubin_sha256;
  bool is_from_ptxas = false;  // It came out of a fatbin, or was compiled from PTX.
  bool is_of_library = false;  // Its library unloads it, and the program may not.
};

struct Function {
  CUcontext context;
  CUmodule module;
  const Image* image;
  int ptx_version;  // The virtual architecture that it was compiled for, such as 75.
  int binary_version;
  uint32_t max_dynamic_shared_bytes;
  // These two change only the occupancy.
  int carveout = -1;         // The percentage of shared memory to keep as such, or -1 for all.
  int cache_preference = 0;  // A CUfunc_cache.
};

// An image is a cubin, a fatbin, a fatbin's wrapper or PTX.
LoadedModule ReadImage(const void* image, const CompilerLogs& logs);
LoadedModule ReadImageFile(const char* path, const CompilerLogs& logs);

// In the current context.
CUmodule Install(LoadedModule read);
void Uninstall(CUmodule module);

// With the attributes that it has until the program sets them, and no context or module.
Function DefaultFunction(const Module& module, const Image& image);

// Ends the call if the module has a kernel of that name that cannot be simulated.
void ExpectSupported(const Module& module, const char* kernel);
// Either result may be null.
void GetVariable(const LoadedModule& loaded, const char* name, CUdeviceptr* address, size_t* bytes);

// Gives that much stack to the context's recursive kernels.
void RaiseStacks(CUcontext context, uint32_t bytes);

}  // namespace doorbell::libcuda
