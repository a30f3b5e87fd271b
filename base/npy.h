// NumPy's .npy format, versions 1 to 3. It has no bf16, which is stored as u16.
#pragma once

#include <utility>

#include "base/bytes.h"
#include "base/tensor.h"

namespace doorbell {

Tensor DecodeNpy(ByteView file);
// Splits a file into its first array and a following row of u8, which is a snapshot of __device__
// variables. If no such row follows, returns the whole file and an empty view.
std::pair<ByteView, ByteView> SplitNpy(ByteView file);
Bytes EncodeNpy(const Tensor& tensor);

}  // namespace doorbell
