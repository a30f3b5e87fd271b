// What the intrinsics mean, on the host, from NVIDIA's documentation. Nothing here is shared with
// the simulator.
#pragma once

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <type_traits>

#include "thread.h"

using Real = long double;  // It holds any argument exactly.

template <typename T>
constexpr bool kIsHalf = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <typename T>
Real Exact(T value) {
  if constexpr (kIsHalf<T>) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

// `mode` is FE_UPWARD or one of its kind.
template <typename Compute>
auto Rounding(int mode, Compute compute) {
  std::fesetround(mode);
  const auto result = compute();
  std::fesetround(FE_TONEAREST);
  return result;
}

inline Real Whole(Real value, int mode) {
  return Rounding(mode, [&] { return nearbyintl(value); });
}

// Rounds to so many bits of fraction, with no limit on the size of the result.
inline Real ToPrecision(Real value, int fraction_bits, int least_exponent, int mode) {
  if (!std::isfinite(value)) return value;
  const Real unit = ldexpl(1, std::max(ilogbl(value), least_exponent) - fraction_bits);
  return Whole(value / unit, mode) * unit;
}

template <typename T>
T ToFloat(Real value, int mode = FE_TONEAREST) {
  if constexpr (kIsHalf<T>) {
    const bool is_f16 = std::is_same_v<T, __half>;
    const Real most = is_f16 ? 0x1.ffcp15 : 0x1.fep127;
    const Real rounded = ToPrecision(value, is_f16 ? 10 : 7, is_f16 ? -14 : -126, mode);
    const bool goes_inward = mode == FE_TOWARDZERO || mode == (value < 0 ? FE_UPWARD : FE_DOWNWARD);
    const bool stays_finite = goes_inward && std::isfinite(value);
    return T(static_cast<float>(stays_finite ? std::clamp(rounded, -most, most) : rounded));
  } else {
    return Rounding(mode, [&] { return static_cast<T>(value); });
  }
}

template <typename T>
T Clamped(Real value) {
  return std::clamp<Real>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

// As PTX's cvt: a NaN becomes 0, or the top bit where either type has 64 bits.
template <typename T, typename From>
T ToInteger(From value, int mode) {
  if (!std::isnan(Exact(value))) return Clamped<T>(Whole(Exact(value), mode));
  return sizeof(T) == 8 || sizeof(From) == 8 ? 1ULL << (8 * sizeof(T) - 1) : 0;
}

// a * b + c with its last bit set if it is inexact, so that it rounds to a half as the exact sum
// would.
template <typename T>
Real Fused(T a, T b, T c) {
  const auto sum = [&] { return std::fma(double(Exact(a)), double(Exact(b)), double(Exact(c))); };
  const double below = Rounding(FE_DOWNWARD, sum);
  const double above = Rounding(FE_UPWARD, sum);
  return below == above ? sum() : BitsOf(below) % 2 != 0 ? below : above;
}

inline Real Saturated(Real value) { return value > 0 ? std::min<Real>(value, 1) : 0; }
inline Real Rectified(Real value) { return value <= 0 ? 0 : value; }
inline float Flushed(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

// What an atomic addition leaves.
template <typename T>
T Added(T a, T b, bool flushes_f32) {
  if constexpr (std::is_same_v<T, float>) {
    return flushes_f32 ? Flushed(Flushed(a) + Flushed(b)) : a + b;
  } else if constexpr (requires { a + b; }) {
    return a + b;
  } else {
    float* parts = &a.x;
    for (size_t i = 0; i < sizeof a / 4; ++i) parts[i] = Added(parts[i], (&b.x)[i], flushes_f32);
    return a;
  }
}

// A NaN loses, and -0 is below +0.
inline Real Least(Real a, Real b) { return a == b ? (std::signbit(a) ? a : b) : fminl(a, b); }
inline Real Most(Real a, Real b) { return -Least(-a, -b); }

// Bits `low` and up of `word`, as a number of so many `bits`.
inline int64_t Field(uint64_t word, int low, int bits, bool is_signed = false) {
  if (bits == 0) return 0;
  const uint64_t top = word >> low << (64 - bits);
  return is_signed ? static_cast<int64_t>(top) >> (64 - bits) : top >> (64 - bits);
}

inline uint64_t Joined(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// Reverses the order of the fields of so many `bits`.
template <typename T>
T Reversed(T word, int bits) {
  uint64_t reversed = 0;
  for (size_t low = 0; low < 8 * sizeof word; low += bits) {
    reversed = reversed << bits | Field(word, low, bits);
  }
  return reversed;
}

// term(0) + ... + term(count - 1), modulo 2^64.
template <typename Term>
uint64_t Sum(int count, Term term) {
  uint64_t sum = 0;
  for (int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

// Byte i of the result is byte pick(i) of the pair, whose low word is a.
template <typename Pick>
uint32_t Permuted(uint32_t a, uint32_t b, Pick pick) {
  return Sum(4, [&](int i) { return Field(Joined(a, b), 8 * (pick(i) & 7), 8) << 8 * i; });
}

// PTX's fns: the place of the nth set bit from `base`, upward or downward.
inline uint32_t NthSetBit(uint32_t mask, int base, int nth) {
  if (nth == 0) return Field(mask, base, 1) != 0 ? base : -1;
  for (int place = base, left = std::abs(nth); place >= 0 && place<32; place += nth> 0 ? 1 : -1) {
    if (Field(mask, place, 1) != 0 && --left == 0) return place;
  }
  return -1;
}

// The functions of CUDA's library that C's lacks.

constexpr Real kPi = 3.14159265358979323846264338327950288L;

inline Real SinPi(Real x) {
  const Real turn = remainderl(x, 2);
  return sinl(kPi * (fabsl(turn) > 0.5 ? copysignl(1, turn) - turn : turn));
}
inline Real CosPi(Real x) { return SinPi(0.5 - fabsl(remainderl(x, 2))); }

inline Real Norm(Real a, Real b, Real c, Real d) { return hypotl(hypotl(a, b), hypotl(c, d)); }

// The x from 2^-1100 to 32 at which `is_past` becomes true.
template <typename IsPast>
Real Bisect(IsPast is_past) {
  Real low = 0x1p-1100L;
  Real high = 32;
  for (int step = 0; step < 80; ++step) {
    const Real middle = sqrtl(low * high);
    (is_past(middle) ? high : low) = middle;
  }
  return low;
}
inline Real ErfcInverse(Real y);
inline Real ErfInverse(Real y) {
  if (!(fabsl(y) <= 0.5)) return copysignl(ErfcInverse(1 - fabsl(y)), y);
  return copysignl(Bisect([&](Real x) { return erfl(x) > fabsl(y); }), y);
}
inline Real ErfcInverse(Real y) {
  if (!(y > 0)) return y == 0 ? INFINITY : NAN;
  return y >= 0.5 ? ErfInverse(1 - y) : Bisect([&](Real x) { return erfcl(x) < y; });
}

// exp(x^2) erfc(x). Far out, by its asymptotic series.
inline Real ScaledErfc(Real x) {
  const Real square = x * x;
  if (x < -100) return INFINITY;
  if (!(x > 100)) return expl(square) * (1 + fmal(x, x, -square)) * erfcl(x);
  Real series = 1;
  for (int k = 8; k > 0; --k) series = 1 - series * (2 * k - 1) / (2 * square);
  return series / (x * sqrtl(kPi));
}

// The modified Bessel function of order 0 or 1, by its power series.
inline Real BesselI(int order, Real x) {
  Real term = order == 0 ? 1 : x / 2;
  Real sum = term;
  for (int k = 1; std::isfinite(sum) && fabsl(term) > fabsl(sum) * 0x1p-70; ++k) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return sum;
}
