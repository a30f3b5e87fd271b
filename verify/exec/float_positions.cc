#include "verify/exec/float_positions.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "verify/exec/float_math.h"

namespace doorbell::verify {
namespace {

constexpr int64_t kFarthest = (int64_t{1} << 34) + 1;

Int HalvesOf(double value) {
  return std::clamp<Int>(IntOf(std::floor(value)) + IntOf(std::ceil(value)), -kFarthest, kFarthest);
}

bool IsNear(const Expr& halves) {
  return -kFarthest < halves.Range().least && halves.Range().most < kFarthest;
}

// Not to the nearest, which a position does not tell.
Expr WholeOf(const Expr& halves, sass::Rounding rounding) {
  const Expr goes_up = rounding == sass::kTowardZero ? Less(halves, 0) : rounding == sass::kUp;
  return (halves + goes_up) / 2;
}

}  // namespace

bool FloatPosition::IsGivenBy(const FloatFacts& facts) {
  if (facts.may_be_nan) return false;
  const std::optional<Expr> integer = facts.AsInteger();
  return HalvesOf(facts.least) == HalvesOf(facts.most) || (integer && IsNear(*integer * 2));
}

FloatPosition FloatPosition::Of(const FloatFacts& facts,
                                const std::function<Expr(Interval)>& opaque) {
  const Interval range{HalvesOf(facts.least), HalvesOf(facts.most)};
  if (IsGivenBy(facts)) {
    return {range.least == range.most ? range.least : *facts.AsInteger() * 2, 0};
  }
  const Expr halves = opaque(range);
  return {halves, facts.may_be_nan ? opaque({0, 1}) : 0};
}

Expr FloatPosition::ToInteger(sass::Rounding rounding, Interval range,
                              const Premises& premises) const {
  Expr whole = WholeOf(halves, rounding);
  const Expr fits = All({Not(is_nan), LessEqual(range.least, whole), LessEqual(whole, range.most)});
  if (premises.Imply(fits)) return whole;
  return Select(is_nan, 0, Min(Max(whole, range.least), range.most));
}

FloatPosition FloatPosition::RoundedToWhole(sass::Rounding rounding) const {
  // The greatest f32 that is not whole is far from the ends, so what lies beyond them stays there.
  const Expr is_near = All({Less(-kFarthest, halves), Less(halves, kFarthest)});
  return {Select(is_near, 2 * WholeOf(halves, rounding), halves), is_nan};
}

Expr FloatPosition::Compared(const FloatPosition& other, int outcomes, const Expr& tie) const {
  constexpr int kUnordered = 8;
  const bool is_exact = halves.CommonDivisor() % 2 == 0 || other.halves.CommonDivisor() % 2 == 0;
  Expr ordered = HasOrder(halves - other.halves, outcomes);
  if (!is_exact) ordered = Select(Equal(halves, other.halves), tie, ordered);
  const Expr is_unordered = Any({is_nan, other.is_nan});
  return (outcomes & kUnordered) != 0 ? Any({is_unordered, ordered})
                                      : All({Not(is_unordered), ordered});
}

}  // namespace doorbell::verify
