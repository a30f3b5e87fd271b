#pragma once

#include <optional>
#include <string>

#include "base/tensor.h"

namespace doorbell {

// The defaults are those of numpy.allclose.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-8;
};

// Says how many elements differ, and where the first is; nothing if none does. Floats agree if they
// are equal, both NaN, or within absolute + relative * |expected|. Integers must be equal.
// `expected` is read as having the type and shape of `actual`.
std::optional<std::string> FindMismatch(const Tensor& actual, const Tensor& expected,
                                        const Tolerance& tolerance);

}  // namespace doorbell
