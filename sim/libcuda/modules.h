// Code that is loaded into a context.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

struct LoadedModule {
  CUcontext context;
  Module module;
  CUdeviceptr globals = 0;
  CUdeviceptr constants = 0;  // Bank 3.
  std::map<std::string, CUfunction> functions;
  std::shared_ptr<const Bytes> cubin;  // What `module` was read from.
  std::string cubin_sha256;
  bool is_from_ptxas = false;  // It came out of a fatbin, or was compiled from PTX.
};

struct Function {
  CUcontext context;
  CUmodule module;
  const Image* image;
  uint32_t max_dynamic_shared_bytes;
  int carveout = -1;
};

}  // namespace doorbell::libcuda
