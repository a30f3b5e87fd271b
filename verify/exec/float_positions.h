// Where a float that may be anything lies among the integers. That is enough for
//
//     if (h > -1 && h < height) row = (int)floorf(h);
//
// since the comparisons and the conversion all become tests of one opaque integer.
#pragma once

#include <functional>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/float_facts.h"
#include "verify/exec/premises.h"

namespace doorbell::verify {

struct FloatPosition {
  // Of one whose facts give it, or else one made by `opaque`.
  static FloatPosition Of(const FloatFacts& facts, const std::function<Expr(Interval)>& opaque);
  static bool IsGivenBy(const FloatFacts& facts);

  // It is 0 for a NaN, and saturates at the ends of `range`, which a word holds.
  Expr ToInteger(sass::Rounding rounding, Interval range, const Premises& premises) const;
  // Of the whole f32 that it rounds to.
  FloatPosition RoundedToWhole(sass::Rounding rounding) const;
  // Whether its order with `other` is one of `outcomes`. `tie` stands for the answer where both lie
  // between the same two integers.
  Expr Compared(const FloatPosition& other, int outcomes, const Expr& tie) const;

  // 2 n for the integer n, and 2 n + 1 for anything between n and n + 1. All that lies beyond 2^33
  // counts as lying just beyond it.
  Expr halves;
  Expr is_nan;
};

}  // namespace doorbell::verify
