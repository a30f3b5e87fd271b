// From whatever a program hands to CUDA, to the cubin that the target would run.
//
//   const DeviceCode code = DeviceCodeAt(wrapper, kSm90);   // As __cudaRegisterFatBinary gets it.
//   const Module module = ReadModule(code);
//   if (code.compiled_ptx) ...                              // Tell the user that ptxas was needed.
//
// Each function throws Error. Its code is TARGET if nothing suits the target, CUBIN if the input is
// damaged, LIMIT if it is too large, and NVCC or PTXAS as ptxas.h says.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// The most that is decompressed from all the fatbins of one file, or for one link.
inline constexpr uint64_t kUnpackedTotalLimit = uint64_t{1} << 30;

struct DeviceCode {
  Bytes cubin;
  // No cubin suited the target, so ptxas compiled PTX. A driver's compiler may write other code.
  bool compiled_ptx = false;
  bool is_from_ptxas = false;  // As in Image: it came from PTX or out of a fatbin.
};

// Whether the bytes are text with PTX's .version directive.
bool IsPtx(ByteView bytes);

// `bytes` are a cubin, a fatbin or PTX. Relocatable code is linked by itself.
DeviceCode DeviceCodeOf(ByteView bytes, const Target& target);
// The same with no length given: PTX ends with a NUL. It may also be a fatbin's wrapper.
DeviceCode DeviceCodeAt(const void* image, const Target& target);
// The extent of such an image. That of a wrapper is its container.
ByteView ImageAt(const void* image);

// Links the code by itself, if it is relocatable.
DeviceCode Loadable(DeviceCode code, const Target& target);
// Links PTX, relocatable cubins, and fatbins, host objects or archives that hold those.
DeviceCode LinkDeviceCode(const std::vector<ByteView>& inputs, const Target& target);

// Whether the bytes are a fatbin, or a host program, library or object file.
bool HoldsFatbins(ByteView bytes);

struct CodeInFile {
  std::vector<DeviceCode> units;        // One for each translation unit, or each link of several.
  std::optional<std::string> left_out;  // Why some other unit has nothing for the target.
};
// All that the target would run of such a file.
CodeInFile CodeInFatbins(ByteView bytes, const Target& target);

// ReadCubin for code that is to be run: it sets Image::is_from_ptxas, and counts the kernels that
// use textures as unsupported.
Module ReadModule(const DeviceCode& code);

}  // namespace doorbell::cubin
