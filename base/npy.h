// NumPy's .npy format, versions 1 to 3. It has no bf16, which is stored as u16.
#pragma once

#include <string>

#include "base/tensor.h"

namespace doorbell {

Tensor DecodeNpy(ByteView file);
Bytes EncodeNpy(const Tensor& tensor);
Tensor ReadNpy(const std::string& path);

}  // namespace doorbell
