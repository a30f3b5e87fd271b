#include <bit>
#include <cmath>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/floats.h"
#include "base/int.h"
#include "fixtures/property.h"

namespace doorbell {
namespace {

using enum ElementType;

TEST(Int, DivisionRoundsDownAndTheRemainderFollows) {
  EXPECT_EQ(Int(-7) / 2, -4);
  EXPECT_EQ(Int(-7) % 2, 1);
  EXPECT_EQ(Int(7) / -2, -4);
  EXPECT_EQ(Int(7) % -2, -1);
  EXPECT_EQ(CeilDiv(Int(7), Int(2)), 4);
  EXPECT_THROW(Int(1) / 0, Error);
}

TEST(Int, NeverWrapsOrCuts) {
  EXPECT_EQ((Int::Pow2(126) - 1 + Int::Pow2(126)).ToString(),
            "170141183460469231731687303715884105727");
  EXPECT_THROW(Int::Pow2(126) * 2, LimitError);
  EXPECT_THROW(Int::Pow2(126) * -2, LimitError);
  EXPECT_THROW(Int(-1).As<uint64_t>(), LimitError);
  EXPECT_EQ(WrapSigned(Int::Pow2(31), 32), INT32_MIN);
}

TEST(Floats, RoundToNearestEven) {
  EXPECT_EQ(EncodeFloat(2049, kF16), 0x6800);
  EXPECT_EQ(EncodeFloat(2051, kF16), 0x6802);
  EXPECT_EQ(EncodeFloat(65519.9, kF16), 0x7bff);
  EXPECT_EQ(EncodeFloat(65520, kF16), 0x7c00);
  EXPECT_EQ(EncodeFloat(0x1p-25, kF16), 0);
  EXPECT_EQ(EncodeFloat(0x1.8p-24, kF16), 2);
  EXPECT_EQ(EncodeFloat(-0.0, kBF16), 0x8000);
  EXPECT_EQ(EncodeFloat(-NAN, kF16), 0x7fff);
}

RC_GTEST_PROP(Floats, AgreeWithTheProcessor, ()) {
  const double value =
      std::ldexp(fixtures::PickInt(-(1 << 30), 1 << 30), fixtures::PickInt(-190, 110));
  const auto single = static_cast<float>(value);
  RC_ASSERT(EncodeFloat(value, kF32) == std::bit_cast<uint32_t>(single));
  RC_ASSERT(EncodeFloat(value, kF64) == std::bit_cast<uint64_t>(value));
  RC_ASSERT(DecodeFloat(std::bit_cast<uint32_t>(single), kF32) == single);
}

}  // namespace
}  // namespace doorbell
