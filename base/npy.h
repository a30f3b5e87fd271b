// NumPy's .npy format, versions 1 to 3. It has no bf16, which is stored as u16.
#pragma once

#include "base/tensor.h"

namespace doorbell {

Tensor DecodeNpy(ByteView file);
Bytes EncodeNpy(const Tensor& tensor);

}  // namespace doorbell
