// The safetensors format: a u64 length, a JSON header of that length, then the tensors' bytes.
#pragma once

#include <map>
#include <string>

#include "base/tensor.h"

namespace doorbell {

// The tensor called `name`, or the only one in the file.
Tensor DecodeSafetensor(ByteView file, const std::string& name);
Bytes EncodeSafetensors(const std::map<std::string, Tensor>& tensors);

}  // namespace doorbell
