#include "sim/libcuda/functions.h"

#include <cstdint>
#include <map>

#include "program/target/image.h"
#include "sim/libcuda/context_options.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/libraries.h"

namespace doorbell::libcuda {

// Those that are not listed are 0. Most are about clusters.
int GetAttribute(const Function& function, int attribute) {
  Expect(attribute >= 0 && attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  const Image& image = *function.image;
  std::map<int, int64_t> values = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MaxThreads(image)},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, image.shared_bytes},
      {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, image.banks.contains(3) ? image.banks.at(3).size() : 0},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, image.local_bytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, image.registers},
      {CU_FUNC_ATTRIBUTE_PTX_VERSION, function.ptx_version},
      {CU_FUNC_ATTRIBUTE_BINARY_VERSION, function.binary_version},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function.max_dynamic_shared_bytes},
      {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function.carveout},
  };
  return static_cast<int>(values[attribute]);
}

void SetAttribute(Function& function, int attribute, int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    Expect(value >= -1 && value <= 100);
    function.carveout = value;
  } else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    Expect(value >= 0 &&
           int64_t{value} + function.image->shared_bytes <= TheDriver().target->max_shared_bytes);
    function.max_dynamic_shared_bytes = value;
  } else {
    Expect(attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
           attribute <= CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
    // The last two only say how clusters would be placed.
    if (attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH && value > 1) {
      Unsupported("clusters of blocks");
    }
  }
}

void GetParameter(const Function& function, size_t index, size_t* offset, size_t* bytes) {
  Expect(index < function.image->parameters.size());
  const ParameterSlot& slot = function.image->parameters[index];
  Pointee(offset) = slot.position;
  if (bytes != nullptr) *bytes = slot.size;
}

extern "C" {

CUresult cuFuncGetAttribute(int* value, int attribute, CUfunction function) {
  return Call(__func__, Kind::kWork,
              [&] { Pointee(value) = GetAttribute(FunctionAt(function), attribute); });
}

CUresult cuFuncSetAttribute(CUfunction function, int attribute, int value) {
  return Call(__func__, Kind::kWork, [&] { SetAttribute(FunctionAt(function), attribute, value); });
}

CUresult cuFuncSetCacheConfig(CUfunction function, int preference) {
  return Call(__func__, Kind::kWork,
              [&] { FunctionAt(function).cache_preference = CachePreference(preference); });
}

// Every target has banks of 4 bytes, and ignores this.
CUresult cuFuncSetSharedMemConfig(CUfunction function, int bank_size) {
  return Call(__func__, Kind::kWork, [&] {
    FunctionAt(function);
    ExpectBankSize(bank_size);
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return Call(__func__, Kind::kWork,
              [&] { GetParameter(FunctionAt(function), index, offset, bytes); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return Call(__func__, Kind::kWork,
              [&] { Pointee(name) = FunctionAt(function).image->name.c_str(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return Call(__func__, Kind::kWork, [&] { Pointee(module) = FunctionAt(function).module; });
}

// A function is loaded with its module.
CUresult cuFuncIsLoaded(int* state, CUfunction function) {
  return Call(__func__, Kind::kWork, [&] {
    FunctionAt(function);
    Pointee(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return Call(__func__, Kind::kWork, [&] { FunctionAt(function); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
