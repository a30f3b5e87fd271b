#include "sim/hmma.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/floats.h"

namespace doorbell::sim {
namespace {

constexpr int kRows = 16;
constexpr int kColumns = 8;
constexpr int kDepth = 16;
constexpr int kBlock = 8;
constexpr int kKeptBits = 24;
constexpr uint32_t kExponentField = 0x7f800000;

struct Matrices {
  std::array<Halves, kRows> a;
  std::array<Halves, kColumns> b;
  std::array<std::array<uint32_t, kColumns>, kRows> c;
};

double Half(uint16_t bits) { return DecodeFloat(bits, ElementType::kF16); }
// Subnormals count as having the format's least exponent.
int HalfExponent(uint16_t bits) { return std::max(bits >> 10 & 0x1f, 1) - 15; }

float SumBlock(const uint16_t* a, const uint16_t* b, float c) {
  double plain_sum = c;
  int exponent = std::max(std::ilogb(c), -126);
  for (int k = 0; k < kBlock; ++k) {
    plain_sum += Half(a[k]) * Half(b[k]);
    if (Half(a[k]) * Half(b[k]) != 0) {
      exponent = std::max(exponent, HalfExponent(a[k]) + HalfExponent(b[k]));
    }
  }
  if (!std::isfinite(plain_sum)) return static_cast<float>(plain_sum);
  const auto cut = [&](double term) {
    return static_cast<int64_t>(std::ldexp(term, kKeptBits - exponent));
  };
  int64_t sum = cut(c);
  for (int k = 0; k < kBlock; ++k) sum += cut(Half(a[k]) * Half(b[k]));
  const double exact = std::ldexp(static_cast<double>(sum), exponent - kKeptBits);
  const auto nearest = static_cast<float>(exact);
  return std::abs(nearest) > std::abs(exact) ? std::nextafter(nearest, 0.0F) : nearest;
}

// A finite half as a float, and 2 to its exponent (0 for zero).
struct Factor {
  float value;
  float power;
};

const std::array<Factor, 1 << 16>& Factors() {
  static const auto kFactors = [] {
    std::array<Factor, 1 << 16> factors{};
    for (size_t bits = 0; bits < factors.size(); ++bits) {
      const auto value = static_cast<float>(Half(bits));
      factors[bits] = {value, value == 0 ? 0 : std::ldexp(1.0F, HalfExponent(bits))};
    }
    return factors;
  }();
  return kFactors;
}

using Floats = float __attribute__((vector_size(4 * kColumns)));
using Ints = int32_t __attribute__((vector_size(4 * kColumns)));

// SumBlock for a row at a time, where everything is finite. A product of halves is exact in f32,
// and nine cut terms stay below 2^30.
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
void MultiplyFinite(Matrices& m) {
  const auto& factors = Factors();
  Floats b_values[kDepth];
  Floats b_powers[kDepth];
  for (int k = 0; k < kDepth; ++k) {
    for (int n = 0; n < kColumns; ++n) {
      b_values[k][n] = factors[m.b[n][k]].value;
      b_powers[k][n] = factors[m.b[n][k]].power;
    }
  }
  for (int first = 0; first < kDepth; first += kBlock) {
    for (int row = 0; row < kRows; ++row) {
      Floats c;
      std::memcpy(&c, m.c[row].data(), sizeof c);
      Floats power{};
      for (int k = first; k < first + kBlock; ++k) {
        const Floats term = factors[m.a[row][k]].power * b_powers[k];
        power = term > power ? term : power;
      }
      const Ints no_products = power == 0;
      const auto c_power = reinterpret_cast<Floats>(reinterpret_cast<Ints>(c) & kExponentField);
      power = no_products ? 1 : power;
      power = c_power > power ? c_power : power;
      const Floats scale = float{1 << kKeptBits} / power;
      Ints sum = __builtin_convertvector(c * scale, Ints);
      for (int k = first; k < first + kBlock; ++k) {
        sum += __builtin_convertvector(factors[m.a[row][k]].value * b_values[k] * scale, Ints);
      }
      const Floats nearest = __builtin_convertvector(sum, Floats);
      const Ints back = __builtin_convertvector(nearest, Ints);
      const Ints rounded_away = sum < 0 ? back < sum : back > sum;  // -1 where true.
      const auto truncated =
          reinterpret_cast<Floats>(reinterpret_cast<Ints>(nearest) + rounded_away);
      c = no_products ? c + 0.0F : truncated / scale;
      std::memcpy(m.c[row].data(), &c, sizeof c);
    }
  }
}

template <size_t N>
bool AnyHasAll(const std::array<Register, N>& registers, uint32_t bits) {
  uint32_t found = 0;
  for (const Register& words : registers) {
    for (const uint32_t word : words) found |= (word & bits) == bits ? 1 : 0;
  }
  return found != 0;
}

}  // namespace

uint32_t TensorDot(const Halves& a, const Halves& b, uint32_t c) {
  auto sum = std::bit_cast<float>(c);
  for (int first = 0; first < kDepth; first += kBlock) sum = SumBlock(&a[first], &b[first], sum);
  return EncodeFloat(sum, ElementType::kF32);
}

std::array<Register, 4> Hmma(const std::array<Register, 4>& a, const std::array<Register, 2>& b,
                             const std::array<Register, 4>& c) {
  Matrices m;
  for (size_t group = 0; group < 8; ++group) {
    // A group's four lanes hold eight consecutive halves, or two columns each.
    for (size_t r = 0; r < 4; ++r) {
      std::memcpy(&m.a[group + r % 2 * 8][r / 2 * 8], &a[r][4 * group], 16);
      if (r < 2) std::memcpy(&m.b[group][r * 8], &b[r][4 * group], 16);
      for (size_t t = 0; t < 4; ++t) m.c[group + r / 2 * 8][2 * t + r % 2] = c[r][4 * group + t];
    }
  }
  if (AnyHasAll(a, 0x7c00) || AnyHasAll(a, 0x7c000000) || AnyHasAll(b, 0x7c00) ||
      AnyHasAll(b, 0x7c000000) || AnyHasAll(c, kExponentField)) {
    for (int row = 0; row < kRows; ++row) {
      for (int n = 0; n < kColumns; ++n) m.c[row][n] = TensorDot(m.a[row], m.b[n], m.c[row][n]);
    }
  } else {
    MultiplyFinite(m);
  }
  std::array<Register, 4> d;
  for (size_t r = 0; r < 4; ++r) {
    for (size_t lane = 0; lane < 32; ++lane) {
      d[r][lane] = m.c[lane / 4 + r / 2 * 8][lane % 4 * 2 + r % 2];
    }
  }
  return d;
}

}  // namespace doorbell::sim
