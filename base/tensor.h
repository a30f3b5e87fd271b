#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/element_type.h"
#include "base/int.h"

namespace doorbell {

using Shape = std::vector<int64_t>;

struct TensorType {
  ElementType element;
  Shape shape;

  Int bytes() const;
  // As a plan writes it: "f32[4, 256]".
  std::string ToString() const;
  // The index of the element that holds this byte, such as "[1, 17]".
  std::string IndexOfByte(Int byte) const;
  friend bool operator==(const TensorType&, const TensorType&) = default;
};

// Row-major and little-endian.
struct Tensor {
  TensorType type;
  Bytes data;
};

}  // namespace doorbell
