// The safetensors format: a u64 length, a JSON header of that length, then the tensors' bytes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/tensor.h"

namespace doorbell {

// The name of the file's tensor, if it has just one.
std::optional<std::string> LoneSafetensor(ByteView file);
bool HasSafetensor(ByteView file, const std::string& name);
// The tensor called `name`, or the only one in the file if `name` is empty.
Tensor DecodeSafetensor(ByteView file, const std::string& name);
// `earlier` is the file that is being replaced, or empty. Its metadata and its other tensors are
// kept, whatever their types.
Bytes EncodeSafetensors(const std::map<std::string, Tensor>& tensors, ByteView earlier = {});

}  // namespace doorbell
