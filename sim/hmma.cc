#include "sim/hmma.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/floats.h"
#include "sim/rounding.h"

namespace doorbell::sim {
namespace {

constexpr int kRows = 16;
constexpr int kColumns = 8;
constexpr int kDepth = 16;
constexpr int kRun = 8;  // So many cut products add up in 32 bits.
constexpr uint32_t kExponentField = 0x7f800000;

using Halves = std::array<uint16_t, kDepth>;

struct Matrices {
  std::array<Halves, kRows> a;
  std::array<Halves, kColumns> b;
  std::array<std::array<uint32_t, kColumns>, kRows> c;
};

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

// A finite half as a float, and 2 to its exponent (0 for zero).
struct Factor {
  float value;
  float power;
};

const std::array<Factor, 1 << 16>& Factors() {
  static const auto kFactors = [] {
    std::array<Factor, 1 << 16> factors{};
    for (size_t bits = 0; bits < factors.size(); ++bits) {
      const auto value = static_cast<float>(DecodeFloat(bits, ElementType::kF16));
      const bool counts = value != 0 && std::isfinite(value);
      factors[bits] = {value, counts ? std::ldexp(1.0F, ExponentOf(value, ElementType::kF16)) : 0};
    }
    return factors;
  }();
  return kFactors;
}

using Floats = float __attribute__((vector_size(4 * kColumns)));
using Ints = int32_t __attribute__((vector_size(4 * kColumns)));
using Doubles = double __attribute__((vector_size(8 * kColumns)));
using Longs = int64_t __attribute__((vector_size(8 * kColumns)));

// SumBlock for a row at a time, where everything is finite. A product of halves is exact in f32.
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
void MultiplyFinite(Matrices& m, int block, int kept_bits) {
  const auto& factors = Factors();
  Floats b_values[kDepth];
  Floats b_powers[kDepth];
  for (int k = 0; k < kDepth; ++k) {
    for (int n = 0; n < kColumns; ++n) {
      b_values[k][n] = factors[m.b[n][k]].value;
      b_powers[k][n] = factors[m.b[n][k]].power;
    }
  }
  for (int first = 0; first < kDepth; first += block) {
    for (int row = 0; row < kRows; ++row) {
      Floats c;
      std::memcpy(&c, m.c[row].data(), sizeof c);
      Floats power{};
      for (int k = first; k < first + block; ++k) {
        const Floats term = factors[m.a[row][k]].power * b_powers[k];
        power = term > power ? term : power;
      }
      const Ints no_products = power == 0;
      const auto c_power = reinterpret_cast<Floats>(reinterpret_cast<Ints>(c) & kExponentField);
      power = no_products ? 1 : power;
      power = c_power > power ? c_power : power;
      const Floats scale = static_cast<float>(1 << kept_bits) / power;
      Doubles sum = __builtin_convertvector(__builtin_convertvector(c * scale, Ints), Doubles);
      for (int start = first; start < first + block; start += kRun) {
        Ints run{};
        for (int k = start; k < start + kRun; ++k) {
          run += __builtin_convertvector(factors[m.a[row][k]].value * b_values[k] * scale, Ints);
        }
        sum += __builtin_convertvector(run, Doubles);
      }
      constexpr int64_t kBelowF32 = (1 << 29) - 1;
      const Floats truncated = __builtin_convertvector(
          reinterpret_cast<Doubles>(reinterpret_cast<Longs>(sum) & ~kBelowF32), Floats);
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

uint32_t TensorDot(const Target& target, TensorTypes types, std::span<const uint32_t> a,
                   std::span<const uint32_t> b, uint32_t c) {
  const size_t block = target.tensor_block / (types.input == sass::kMmaTf32 ? 2 : 1);
  for (size_t first = 0; first < a.size(); first += block) {
    c = SumBlock(target.tensor_kept_bits, types,
                 a.subspan(first, std::min(block, a.size() - first)), b.subspan(first), c);
  }
  return c;
}

std::optional<std::array<Register, 4>> FiniteHmma(const Target& target,
                                                  const std::array<Register, 4>& a,
                                                  const std::array<Register, 2>& b,
                                                  const std::array<Register, 4>& c) {
  if (AnyHasAll(a, 0x7c00) || AnyHasAll(a, 0x7c000000) || AnyHasAll(b, 0x7c00) ||
      AnyHasAll(b, 0x7c000000) || AnyHasAll(c, kExponentField)) {
    return std::nullopt;
  }
  Matrices m;
  for (size_t group = 0; group < 8; ++group) {
    // A group's four lanes hold eight consecutive halves, or two columns each.
    for (size_t r = 0; r < 4; ++r) {
      std::memcpy(&m.a[group + r % 2 * 8][r / 2 * 8], &a[r][4 * group], 16);
      if (r < 2) std::memcpy(&m.b[group][r * 8], &b[r][4 * group], 16);
      for (size_t t = 0; t < 4; ++t) m.c[group + r / 2 * 8][2 * t + r % 2] = c[r][4 * group + t];
    }
  }
  MultiplyFinite(m, target.tensor_block, target.tensor_kept_bits);
  std::array<Register, 4> d;
  for (size_t r = 0; r < 4; ++r) {
    for (size_t lane = 0; lane < 32; ++lane) {
      d[r][lane] = m.c[lane / 4 + r / 2 * 8][lane % 4 * 2 + r % 2];
    }
  }
  return d;
}

}  // namespace doorbell::sim
