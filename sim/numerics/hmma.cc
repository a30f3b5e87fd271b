#include "sim/numerics/hmma.h"

#include <algorithm>
#include <cmath>

#include "base/element_type.h"
#include "base/floats.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {
namespace {

// Subnormals count as having the format's least exponent.
int ExponentOf(double value, ElementType type) {
  return std::max(std::ilogb(value), 1 - FormatOf(type).bias());
}

uint32_t SumBlock(int kept_bits, TensorTypes types, std::span<const uint32_t> a,
                  std::span<const uint32_t> b, uint32_t c_bits) {
  using enum ElementType;
  const ElementType input = std::array{kF16, kBF16, kF32}[types.input];
  const ElementType result = TypeOf(types.result);
  // TF32 is f32 without its last 13 bits.
  const auto value = [&](uint32_t bits) {
    return ValueOf(input == kF32 ? bits >> 13 << 13 : bits, input);
  };
  const double c = ValueOf(c_bits, result);
  double plain_sum = c;
  int exponent = ExponentOf(c, result);
  for (size_t k = 0; k < a.size(); ++k) {
    const double product = value(a[k]) * value(b[k]);
    plain_sum += product;
    if (product != 0 && std::isfinite(product)) {
      exponent =
          std::max(exponent, ExponentOf(value(a[k]), input) + ExponentOf(value(b[k]), input));
    }
  }
  if (!std::isfinite(plain_sum)) return Rounded(plain_sum, result);
  const auto cut = [&](double term) {
    return static_cast<int64_t>(std::ldexp(term, kept_bits - exponent));
  };
  int64_t sum = cut(c);
  for (size_t k = 0; k < a.size(); ++k) sum += cut(value(a[k]) * value(b[k]));
  return Rounded(std::ldexp(static_cast<double>(sum), exponent - kept_bits), result,
                 result == kF16 ? sass::kNearest : sass::kTowardZero);
}

}  // namespace

uint32_t TensorDot(const Target& target, TensorTypes types, std::span<const uint32_t> a,
                   std::span<const uint32_t> b, uint32_t c) {
  const size_t block = target.tensor_block / (types.input == sass::kMmaTf32 ? 2 : 1);
  for (size_t first = 0; first < a.size(); first += block) {
    c = SumBlock(target.tensor_kept_bits, types,
                 a.subspan(first, std::min(block, a.size() - first)), b.subspan(first), c);
  }
  return c;
}

}  // namespace doorbell::sim
