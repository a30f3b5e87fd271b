// NumPy's .npy format, versions 1 to 3. It has no bf16, which is stored as u16.
#pragma once

#include <utility>

#include "base/bytes.h"
#include "base/tensor.h"

namespace doorbell {

Tensor DecodeNpy(ByteView file);
// The file's first array, and a second that is a row of bytes. If there is no such second, the
// first is the whole file.
std::pair<ByteView, ByteView> SplitNpy(ByteView file);
Bytes EncodeNpy(const Tensor& tensor);

}  // namespace doorbell
