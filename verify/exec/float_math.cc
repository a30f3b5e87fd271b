#include "verify/exec/float_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

namespace doorbell::verify {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

// `compute` must read its operands through volatiles, so that it is not moved out of the mode.
template <typename Compute>
double InMode(sass::Rounding rounding, Compute compute) {
  constexpr std::array kModes = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  const int before = std::fegetround();
  std::fesetround(kModes[rounding]);
  const volatile double result = compute();
  std::fesetround(before);
  return result;
}

}  // namespace

double Precision::ValueOf(Int bits) const {
  return is_double ? std::bit_cast<double>(bits.LowBits())
                   : std::bit_cast<float>(static_cast<uint32_t>(bits.LowBits()));
}

Int Precision::BitsOf(double value) const {
  return is_double ? std::bit_cast<uint64_t>(value)
                   : std::bit_cast<uint32_t>(static_cast<float>(value));
}

bool Precision::IsSubnormal(double value) const {
  return value != 0 && std::abs(value) < (is_double ? 0x1p-1022 : 0x1p-126);
}

double Precision::Rounded(long double value) const {
  const volatile long double held = value;
  return InMode(rounding, [&]() -> double {
    return is_double ? static_cast<double>(held) : static_cast<float>(held);
  });
}

double Precision::Fused(double a, double b, double c) const {
  const volatile double x = a, y = b, z = c;
  return InMode(rounding, [&]() -> double {
    return is_double
               ? std::fma(x, y, z)
               : std::fmaf(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  });
}

double Whole(double value, sass::Rounding rounding) {
  const volatile double held = value;
  return InMode(rounding, [&] { return std::nearbyint(held); });
}

Int IntOf(double value) {
  int exponent = 0;
  const double fraction = std::frexp(std::clamp(value, -0x1p100, 0x1p100), &exponent);
  const int shift = std::max(exponent - 53, 0);
  return static_cast<int64_t>(std::ldexp(fraction, exponent - shift)) * Int::Pow2(shift);
}

long double LongDoubleOf(Int value) {
  const auto magnitude = static_cast<long double>(Abs(value).As<uint64_t>());
  return value < 0 ? -magnitude : magnitude;
}

}  // namespace doorbell::verify
