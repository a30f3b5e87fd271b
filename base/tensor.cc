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

}  // namespace doorbell
