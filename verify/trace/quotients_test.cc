// Quotients and their ranges against plain integers, for every value of small variables.
#include "verify/trace/quotients.h"

#include <cstdint>

#include "base/int.h"
#include "fixtures/property.h"
#include "program/expr/expr.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using fixtures::PickInt;

RC_GTEST_PROP(Quotients, KeepTheirValuesWithoutMultipliers, ()) {
  const int least = PickInt(-60, 60);
  const Variable n("n", {least, least + PickInt(1, 90)});
  const int bits = PickInt(8, 40);
  const Expr x = Expr(n) * PickInt(-4, 4) + PickInt(-9, 9);
  // A multiplier that is a little out does not divide for every x.
  const Expr product = x * (CeilDiv(Int::Pow2(bits), PickInt(2, 30)) + PickInt(-1, 1));
  const int first = PickInt(0, bits);
  const Expr shifted = ShiftedRight(ShiftedRight(product, first), bits - first);
  for (Int i = n.range().least; i <= n.range().most; i += 1) {
    RC_ASSERT(shifted.Evaluate({{n, i}}) == product.Evaluate({{n, i}}) / Int::Pow2(bits));
  }
}

RC_GTEST_PROP(Quotients, LieInTheirRanges, ()) {
  const Variable n("n", {PickInt(-20, 5), 30});
  const Variable d("d", {PickInt(0, 3), 6});
  const auto divisor = [&]() -> Expr {
    return PickInt(0, 1) == 0 ? PickInt(2, 9) : Expr(d) * PickInt(1, 2);
  };
  const Expr x = Expr(n) * PickInt(1, 5) + PickInt(-3, 3);
  const Expr digit = x / divisor() % divisor();
  const Expr sum = digit * (Expr(d) * PickInt(-1, 1) + PickInt(-2, 2)) +
                   x % divisor() * PickInt(-3, 3) +
                   (x - x / divisor()) / PickInt(1, 4) * PickInt(-1, 1);
  const Interval range = RangeInFractions(sum);
  for (Int i = n.range().least; i <= n.range().most; i += 1) {
    for (Int j = d.range().least; j <= d.range().most; j += 1) {
      RC_ASSERT(range.Contains(sum.Evaluate({{n, i}, {d, j}})));
    }
  }
}

TEST(Quotients, ComeOutAsTheUserWroteThem) {
  const Variable n("n", {0, 100'000});
  const Expr x = Expr(n) * 2 + 3;
  EXPECT_EQ(ShiftedRight(x * 0xaaaaaaab, 33), x / 3);
  // The multiplier for 7 has 33 bits, so the dividend is added back.
  const Expr high = x * 0x24924925 / Int::Pow2(32);
  EXPECT_EQ(ShiftedRight(Wrapped(ShiftedRight(Wrapped(x - high, 32), 1) + high, 32), 2), x / 7);
}

TEST(Quotients, GiveDigitsTheirRanges) {
  const Variable n("n", {0, 100'000});
  const Variable d("d", {1, 50});
  EXPECT_EQ((Expr(n) / 64 % 12 * 64).Range(), (Interval{0, 11 * 64}));
  EXPECT_EQ((Expr(n) % d * d).Range(), (Interval{0, 49 * 50}));
}

}  // namespace
}  // namespace doorbell::verify
