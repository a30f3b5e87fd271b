// What is known of a float that is not worked out, and how each operation carries that on.
//
// For `(int)(x * 0.3f)` with x in 0..100, the product lies in 0..30.000002, and it is
// (5033165 * x + error) / 2^24 for an opaque error of at most 61. So the integer is that quotient.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/float_math.h"

namespace doorbell::verify {

// Whether the sign of a - b gives one of `outcomes`, a set as in sass::Compare.
Expr HasOrder(const Expr& difference, int outcomes);

// numerator / 2^shift
struct Dyadic {
  Expr numerator;
  int shift = 0;
};

struct FloatFacts {
  static FloatFacts OfConstant(double value);

  FloatFacts Negated() const;
  FloatFacts Absolute() const;
  // With 0 among its values if a subnormal is, which an instruction may flush.
  FloatFacts Flushed(Precision precision) const;
  bool IsFinite() const { return !may_be_nan && std::isfinite(least) && std::isfinite(most); }
  std::optional<Expr> AsInteger() const;

  double least = -INFINITY;
  double most = INFINITY;
  bool may_be_nan = true;
  std::optional<Dyadic> value;  // Only if it is finite.

  // The steps of a 16-bit division, which is x * (RCP(d) + 2 units in the last place).
  std::optional<Expr> reciprocal_of;
  std::optional<Expr> just_over_reciprocal_of;
  std::optional<Expr> floor;
};

class FloatAlgebra {
 public:
  // `opaque` makes a value in a range, which is a function of the instruction's operands.
  FloatAlgebra(Precision precision, std::function<Expr(Interval)> opaque)
      : precision_(precision), opaque_(std::move(opaque)) {}

  FloatFacts FromInteger(const Expr& integer) const;
  FloatFacts FromFloat(const FloatFacts& a) const;
  FloatFacts Product(const FloatFacts& a, const FloatFacts& b) const;
  FloatFacts Fused(const FloatFacts& a, const FloatFacts& b, const FloatFacts& c) const;
  FloatFacts RoundedToWhole(const FloatFacts& a) const;
  // It saturates at the ends of `range`, and is 0 for a NaN.
  Expr ToInteger(const FloatFacts& a, Interval range) const;

  static FloatFacts Reciprocal(const FloatFacts& a);
  // A NaN loses to a number.
  static FloatFacts Least(const FloatFacts& a, const FloatFacts& b);
  static FloatFacts Most(const FloatFacts& a, const FloatFacts& b);
  static FloatFacts OneOf(const Expr& condition, const FloatFacts& a, const FloatFacts& b);
  // Whether their order is one of `outcomes`, if that can be told.
  static std::optional<Expr> Compared(const FloatFacts& a, const FloatFacts& b, int outcomes);

 private:
  std::optional<Dyadic> Rounded(const std::optional<Dyadic>& exact) const;
  std::optional<Expr> WholeOf(const FloatFacts& a) const;

  Precision precision_;
  std::function<Expr(Interval)> opaque_;
};

}  // namespace doorbell::verify
