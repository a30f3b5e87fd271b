#include "base/floats.h"

#include <algorithm>
#include <cmath>

namespace doorbell {

FloatFormat FormatOf(ElementType type) {
  switch (type) {
    case ElementType::kF16:
      return {5, 10};
    case ElementType::kBF16:
      return {8, 7};
    case ElementType::kF32:
      return {8, 23};
    case ElementType::kF64:
      return {11, 52};
    default:
      throw std::logic_error("not a float type");
  }
}

uint64_t EncodeFloat(double value, ElementType type) {
  const FloatFormat format = FormatOf(type);
  if (std::isnan(value)) return format.sign() - 1;
  const uint64_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isinf(value)) return sign | format.infinity();
  const int least_exponent = 1 - format.bias();
  const int exponent = std::max(std::ilogb(value), least_exponent);
  const auto significand = static_cast<uint64_t>(
      std::rint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
  // The leading bit, and any carry from rounding, add themselves to the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - least_exponent) << format.fraction_bits) + significand;
  return sign | std::min(magnitude, format.infinity());
}

double DecodeFloat(uint64_t bits, ElementType type) {
  const FloatFormat format = FormatOf(type);
  const uint64_t magnitude = bits & (format.sign() - 1);
  const double sign = (bits & format.sign()) != 0 ? -1 : 1;
  if (magnitude >= format.infinity()) return magnitude == format.infinity() ? sign * INFINITY : NAN;
  const int field = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1);
  const uint64_t significand =
      magnitude - (static_cast<uint64_t>(field - 1) << format.fraction_bits);
  return sign *
         std::ldexp(static_cast<double>(significand), field - format.bias() - format.fraction_bits);
}

}  // namespace doorbell
