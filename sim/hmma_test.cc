#include "sim/hmma.h"

#include <bit>
#include <cstring>
#include <random>

#include "testdata/property.h"

namespace doorbell::sim {
namespace {

using Halves = std::array<uint32_t, 16>;

constexpr uint16_t kOne = 0x3c00;
constexpr Halves kOnes = {kOne, kOne, kOne, kOne, kOne, kOne, kOne, kOne,
                          kOne, kOne, kOne, kOne, kOne, kOne, kOne, kOne};

float Dot(const Halves& a, float c, const Target& target = kSm86) {
  return std::bit_cast<float>(TensorDot(target, {}, a, kOnes, std::bit_cast<uint32_t>(c)));
}

TEST(TensorDot, KeepsOneExtraBitAndTruncates) {
  constexpr uint16_t kTiny = 0x0001;  // 2^-24
  EXPECT_EQ(Dot({kTiny, kTiny}, 1), 1 + 0x1p-23F);
  EXPECT_EQ(Dot({kTiny, kTiny, kTiny}, 1), 1 + 0x1p-23F);
  EXPECT_EQ(Dot({kTiny, kTiny, kTiny, kTiny}, 2), 2);
  // The two blocks of eight are rounded apart.
  EXPECT_EQ(Dot({kTiny, 0, 0, 0, 0, 0, 0, 0, kTiny}, 1), 1);
}

TEST(TensorDot, HopperKeepsTwoExtraBitsAndSumsSixteenAtOnce) {
  constexpr uint16_t kTiny = 0x0001;
  EXPECT_EQ(Dot({kTiny, kTiny, kTiny, kTiny}, 2, kSm90), 2 + 0x1p-22F);
  EXPECT_EQ(Dot({kTiny, 0, 0, 0, 0, 0, 0, 0, kTiny}, 1, kSm90), 1 + 0x1p-23F);
}

TEST(TensorDot, PassesOnInfinitiesAndGivesTheCanonicalNan) {
  EXPECT_EQ(TensorDot(kSm86, {}, Halves{0xfc00}, kOnes, 0), 0xff800000);
  EXPECT_EQ(TensorDot(kSm86, {}, Halves{0xfc00, 0x7c00}, kOnes, 0), 0x7fffffff);
  EXPECT_EQ(TensorDot(kSm86, {}, Halves{}, kOnes, 1), 1);
}

RC_GTEST_PROP(Hmma, IsTensorDotInThePtxLayout, (uint32_t seed)) {
  std::mt19937 random(seed);
  // Masks make zeros, subnormals or close exponents.
  const uint32_t half_mask = *rc::gen::element(0xfbff, 0xbfff, 0x87ff, 0x8001, 0x3c00);
  const uint32_t float_mask =
      *rc::gen::element(0xfeffffffU, 0xbfffffffU, 0x807fffffU, 0xc7ffffffU, 0x80000000U);
  std::array<Halves, 16> a;
  std::array<Halves, 8> b;
  for (Halves& row : a) std::ranges::generate(row, [&] { return random() & half_mask; });
  for (Halves& row : b) std::ranges::generate(row, [&] { return random() & half_mask; });
  const auto pair = [](const Halves& row, size_t k) { return row[k] | uint32_t{row[k + 1]} << 16; };
  std::array<Register, 4> a_words;
  std::array<Register, 2> b_words;
  std::array<Register, 4> c;
  for (size_t lane = 0; lane < 32; ++lane) {
    for (size_t r = 0; r < 4; ++r) {
      a_words[r][lane] = pair(a[lane / 4 + r % 2 * 8], lane % 4 * 2 + r / 2 * 8);
      b_words[r % 2][lane] = pair(b[lane / 4], lane % 4 * 2 + r % 2 * 8);
      c[r][lane] = random() & float_mask;
    }
  }
  const Target& target = *kTargets[seed % 2];
  const std::array<Register, 4> d = FiniteHmma(target, a_words, b_words, c).value();
  for (size_t lane = 0; lane < 32; ++lane) {
    for (size_t r = 0; r < 4; ++r) {
      RC_ASSERT(d[r][lane] == TensorDot(target, {}, a[lane / 4 + r / 2 * 8],
                                        b[lane % 4 * 2 + r % 2], c[r][lane]));
    }
  }
}

}  // namespace
}  // namespace doorbell::sim
