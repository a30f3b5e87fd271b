#include "sim/numerics/rounding.h"

#include <array>
#include <bit>
#include <cfenv>
#include <cmath>

#include "base/floats.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sim {
namespace {

using enum ElementType;

double MadeOdd(double nearest, bool exact_is_above) {
  if ((std::bit_cast<uint64_t>(nearest) & 1) != 0) return nearest;
  return std::nextafter(nearest, exact_is_above ? INFINITY : -INFINITY);
}

uint64_t Flushed(uint64_t bits, const FloatFormat& format) {
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

}  // namespace

ElementType TypeOf(uint8_t float_type) {
  return std::array{kF32, kF16, kF32, kF64, kBF16}.at(float_type);
}

double ValueOf(uint64_t bits, ElementType type, bool flushes) {
  if (flushes) bits = Flushed(bits, FormatOf(type));
  if (type == kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type == kF64 ? std::bit_cast<double>(bits) : DecodeFloat(bits, type);
}

uint64_t Rounded(double value, ElementType type, uint8_t rounding, bool flushes) {
  if (type == kF64) return std::bit_cast<uint64_t>(value);
  if (std::isnan(value)) return EncodeFloat(value, type);
  uint64_t bits =
      type == kF32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : EncodeFloat(value, type);
  if (rounding != sass::kNearest) {
    const double nearest = std::abs(ValueOf(bits, type));
    const bool goes_outward = rounding == (std::signbit(value) ? sass::kDown : sass::kUp);
    if (goes_outward && nearest < std::abs(value)) ++bits;
    if (!goes_outward && nearest > std::abs(value)) --bits;
  }
  return flushes ? Flushed(bits, FormatOf(type)) : bits;
}

double StickySum(double a, double b, uint8_t rounding) {
  const double sum = a + b;
  if (sum == 0 && rounding == sass::kDown) return -(-a - b);
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  return error == 0 || !std::isfinite(sum) ? sum : MadeOdd(sum, error > 0);
}

double StickyValue(__int128 value) {
  const auto nearest = static_cast<double>(value);
  const auto back = static_cast<__int128>(nearest);
  return back == value ? nearest : MadeOdd(nearest, value > back);
}

double DirectedFma(double a, double b, double c, uint8_t rounding) {
  if (rounding == sass::kNearest) return std::fma(a, b, c);
  std::fesetround(std::array{FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}[rounding]);
  // Volatile, so that the operation stays between the two changes of mode.
  volatile double value = a;
  value = std::fma(value, b, c);
  std::fesetround(FE_TONEAREST);
  return value;
}

}  // namespace doorbell::sim
