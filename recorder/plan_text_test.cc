#include "recorder/plan_text.h"

#include <cmath>
#include <cstdlib>

#include "base/element_type.h"
#include "base/floats.h"
#include "fixtures/property.h"

namespace doorbell::recorder {
namespace {

using enum ElementType;

TEST(PlanText, WritesNumbersShortly) {
  EXPECT_EQ(NumberText(EncodeFloat(0.1, kF32), kF32), "0.1");
  EXPECT_EQ(NumberText(EncodeFloat(100, kF16), kF16), "100.0");
  EXPECT_EQ(NumberText(0x8000'0000, kF32), "-0.0");
  EXPECT_EQ(NumberText(0xFF80'0000, kF32), "-inf");
  EXPECT_EQ(NumberText(0xFFFF'FFFF, kF32), std::nullopt);
  EXPECT_EQ(NumberText(0xFFFF'FFFF, kI32), "-1");
  EXPECT_EQ(NumberText(UINT64_MAX, kU64), "18446744073709551615");
}

RC_GTEST_PROP(PlanText, FloatsComeBackAsTheSameBits, ()) {
  const ElementType type = *rc::gen::element(kF16, kBF16, kF32, kF64);
  const uint64_t bits =
      *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()) >> (64 - 8 * SizeOf(type));
  RC_PRE(!std::isnan(DecodeFloat(bits, type)));
  const std::string text = NumberText(bits, type).value_or("");
  RC_ASSERT(EncodeFloat(std::strtod(text.c_str(), nullptr), type) == bits);
}

TEST(PlanText, GivesEachNameOnce) {
  NamePool names;
  EXPECT_EQ(names.Claim("x"), "x");
  EXPECT_EQ(names.Claim("x"), "x_2");
  EXPECT_EQ(names.Claim("x_2"), "x_2_2");
  EXPECT_EQ(names.Claim("copy"), "copy_1");
  EXPECT_EQ(names.Claim("3d/$conv"), "_3d__conv");
}

TEST(PlanText, BreaksOnlyWithinParentheses) {
  const std::string name(60, 'a');
  EXPECT_EQ(Wrapped("k(" + name + ", " + name + ") assume race \"" + name + ", (b)\"", 1),
            "  k(" + name + ",\n      " + name + ") assume race \"" + name + ", (b)\"\n");
}

}  // namespace
}  // namespace doorbell::recorder
