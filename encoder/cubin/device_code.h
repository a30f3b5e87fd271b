// From whatever a program hands to CUDA, to the cubin that the target would run.
//
//   const DeviceCode code = DeviceCodeAt(wrapper, kSm90);   // As __cudaRegisterFatBinary gets it.
//   const Module module = ReadModule(code);
//   if (code.compiled_ptx) ...                              // Tell the user that ptxas was needed.
//
// Each function throws Error. Its code is TARGET if nothing suits the target, CUBIN if the input is
// damaged, LIMIT if it is too large, and NVCC or PTXAS as ptxas.h says.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/target/target.h"

namespace doorbell::cubin {

struct DeviceCode {
  Bytes cubin;
  // No cubin suited the target, so ptxas compiled PTX. A driver's compiler may write other code.
  bool compiled_ptx = false;
  bool is_from_ptxas = false;  // As in Image: it came from PTX or out of a fatbin.
};

// Whether the bytes are text with PTX's .version directive.
bool IsPtx(ByteView bytes);

// `bytes` are a cubin, a fatbin or PTX.
DeviceCode DeviceCodeOf(ByteView bytes, const Target& target);
// The same with no length given: PTX ends with a NUL. It may also be a fatbin's wrapper.
DeviceCode DeviceCodeAt(const void* image, const Target& target);
// The extent of such an image. That of a wrapper is its container.
ByteView ImageAt(const void* image);

// Links PTX, relocatable cubins, and fatbins, host objects or archives that hold those.
DeviceCode LinkDeviceCode(const std::vector<ByteView>& inputs, const Target& target);

// ReadCubin, with Image::is_from_ptxas set.
Module ReadModule(const DeviceCode& code);

}  // namespace doorbell::cubin
