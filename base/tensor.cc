#include "base/tensor.h"

#include <fmt/format.h>

namespace doorbell {

Int TensorType::bytes() const {
  Int total = SizeOf(element);
  for (const int64_t extent : shape) total *= extent;
  return total;
}

std::string TensorType::ToString() const {
  return fmt::format("{}[{}]", NameOf(element), fmt::join(shape, ", "));
}

std::string TensorType::IndexOfByte(Int byte) const {
  Shape index(shape.size());
  Int rest = byte / SizeOf(element);
  for (size_t axis = shape.size(); axis-- > 0; rest = rest / shape[axis]) {
    index[axis] = (rest % shape[axis]).As<int64_t>();
  }
  return fmt::format("[{}]", fmt::join(index, ", "));
}

}  // namespace doorbell
