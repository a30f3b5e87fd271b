#include "verify/exec/float_facts.h"

#include <algorithm>
#include <utility>

namespace doorbell::verify {
namespace {

// Within these limits a Dyadic neither overflows an Int, nor leaves the normal range of an f32.
constexpr int kMostShift = 80;
constexpr double kMostNumerator = 0x1p100;
// More than the relative error of RCP, two more units in the last place, and a product's rounding.
constexpr double kReciprocalError = 0x1p-20;

std::optional<Dyadic> Times(const std::optional<Dyadic>& a, const std::optional<Dyadic>& b) {
  if (!a || !b || a->shift + b->shift > kMostShift ||
      a->numerator.Bulk() * b->numerator.Bulk() >= kMostNumerator) {
    return std::nullopt;
  }
  return Dyadic{a->numerator * b->numerator, a->shift + b->shift};
}

// `combine` applied to their numerators over one denominator.
template <typename Combine>
std::optional<Dyadic> Aligned(const std::optional<Dyadic>& a, const std::optional<Dyadic>& b,
                              Combine combine) {
  if (!a || !b) return std::nullopt;
  const int shift = std::max(a->shift, b->shift);
  const double bulk = std::ldexp(a->numerator.Bulk(), shift - a->shift) +
                      std::ldexp(b->numerator.Bulk(), shift - b->shift);
  if (bulk >= kMostNumerator) return std::nullopt;
  return Dyadic{combine(a->numerator * Int::Pow2(shift - a->shift),
                        b->numerator * Int::Pow2(shift - b->shift)),
                shift};
}

// x * r rounds down to x / d, if r is at least 1 / d and x * r stays below (x + 1) / d.
std::optional<Expr> FloorOfProduct(const FloatFacts& x, const FloatFacts& r) {
  const std::optional<Expr> dividend = x.AsInteger();
  if (!dividend || x.least < 0 || x.most * kReciprocalError >= 1) return std::nullopt;
  if (r.just_over_reciprocal_of) return *dividend / *r.just_over_reciprocal_of;
  if (!r.IsFinite() || r.least < kReciprocalError || r.least > 1) return std::nullopt;
  const double d = std::round(1 / r.least);
  if (std::fma(r.least, d, -1) < 0 || r.most * d > 1 + kReciprocalError / 2) return std::nullopt;
  return *dividend / IntOf(d);
}

}  // namespace

Expr HasOrder(const Expr& difference, int outcomes) {
  switch (outcomes & (sass::kLt | sass::kEq | sass::kGt)) {
    case sass::kLt:
      return Less(difference, 0);
    case sass::kEq:
      return Equal(difference, 0);
    case sass::kLe:
      return LessEqual(difference, 0);
    case sass::kGt:
      return Less(0, difference);
    case sass::kNe:
      return Not(Equal(difference, 0));
    case sass::kGe:
      return LessEqual(0, difference);
    default:
      return (outcomes & sass::kEq) != 0;
  }
}

FloatFacts FloatFacts::OfConstant(double value) {
  if (std::isnan(value)) return {};
  FloatFacts facts{value, value, false};
  for (int shift = 0; shift <= kMostShift && !facts.value; ++shift) {
    const double scaled = std::ldexp(value, shift);
    if (std::abs(scaled) >= kMostNumerator) break;
    if (scaled == std::floor(scaled)) facts.value = {IntOf(scaled), shift};
  }
  return facts;
}

FloatFacts FloatFacts::Negated() const { return {-most, -least, may_be_nan, Times(value, {{-1}})}; }

FloatFacts FloatFacts::Absolute() const {
  if (least >= 0) return *this;
  FloatFacts absolute = FloatAlgebra::Most(*this, Negated());
  absolute.least = std::max(-most, 0.0);
  return absolute;
}

FloatFacts FloatFacts::Flushed(Precision precision) const {
  FloatFacts flushed = *this;
  if (precision.IsSubnormal(least)) flushed.least = std::min(least, 0.0);
  if (precision.IsSubnormal(most)) flushed.most = std::max(most, 0.0);
  return flushed;
}

std::optional<Expr> FloatFacts::AsInteger() const {
  return value && value->shift == 0 ? std::optional(value->numerator) : std::nullopt;
}

FloatFacts FloatAlgebra::FromInteger(const Expr& integer) const {
  const auto [least, most] = integer.Range();
  if (least < INT64_MIN || most > UINT64_MAX) return {};
  return {precision_.Rounded(LongDoubleOf(least)), precision_.Rounded(LongDoubleOf(most)), false,
          Rounded(Dyadic{integer})};
}

FloatFacts FloatAlgebra::FromFloat(const FloatFacts& a) const {
  return {precision_.Rounded(a.least), precision_.Rounded(a.most), a.may_be_nan, Rounded(a.value)};
}

FloatFacts FloatAlgebra::Product(const FloatFacts& a, const FloatFacts& b) const {
  const auto is_one = [](const FloatFacts& x) {
    return x.IsFinite() && x.least == 1 && x.most == 1;
  };
  if (is_one(a) || is_one(b)) return is_one(a) ? b : a;
  FloatFacts product = Fused(a, b, FloatFacts::OfConstant(0));
  product.floor = FloorOfProduct(a, b);
  if (!product.floor) product.floor = FloorOfProduct(b, a);
  return product;
}

// Rounding never turns an order round, so the extremes are the results at the operands' extremes.
FloatFacts FloatAlgebra::Fused(const FloatFacts& a, const FloatFacts& b,
                               const FloatFacts& c) const {
  if (!a.IsFinite() || !b.IsFinite() || !c.IsFinite()) return {};
  FloatFacts result{INFINITY, -INFINITY, false,
                    Rounded(Aligned(Times(a.value, b.value), c.value, std::plus()))};
  for (const double x : {a.least, a.most}) {
    for (const double y : {b.least, b.most}) {
      result.least = std::min(result.least, precision_.Fused(x, y, c.least));
      result.most = std::max(result.most, precision_.Fused(x, y, c.most));
    }
  }
  return result;
}

FloatFacts FloatAlgebra::RoundedToWhole(const FloatFacts& a) const {
  FloatFacts whole{Whole(a.least, precision_.rounding), Whole(a.most, precision_.rounding),
                   a.may_be_nan};
  if (whole.IsFinite() && std::max(-whole.least, whole.most) < kMostNumerator) {
    whole.value = {ToInteger(a, {IntOf(whole.least), IntOf(whole.most)})};
  }
  return whole;
}

Expr FloatAlgebra::ToInteger(const FloatFacts& a, Interval range) const {
  const auto whole = [&](double value) {
    return std::clamp(IntOf(Whole(value, precision_.rounding)), range.least, range.most);
  };
  Interval reach{whole(a.least), whole(a.most)};
  if (a.may_be_nan) reach = {std::min<Int>(reach.least, 0), std::max<Int>(reach.most, 0)};
  if (reach.least == reach.most) return reach.least;
  const std::optional<Expr> exact = WholeOf(a);
  return exact ? Min(Max(*exact, reach.least), reach.most) : opaque_(reach);
}

// It may differ from the true one only by lying outside the bounds of `a`.
std::optional<Expr> FloatAlgebra::WholeOf(const FloatFacts& a) const {
  const sass::Rounding rounding =
      precision_.rounding == sass::kTowardZero && a.least >= 0 ? sass::kDown : precision_.rounding;
  if (a.floor && rounding == sass::kDown) return a.floor;
  if (!a.value || a.value->shift == 0) return a.AsInteger();
  const Expr& numerator = a.value->numerator;
  const Int unit = Int::Pow2(a.value->shift);
  switch (rounding) {
    case sass::kDown:
      return numerator / unit;
    case sass::kUp:
      return CeilDiv(numerator, unit);
    case sass::kTowardZero:
      return (numerator + Less(numerator, 0) * (unit - 1)) / unit;
    case sass::kNearest:  // A tie may go either way.
      return (numerator + unit / 2 - opaque_({0, 1})) / unit;
  }
  return std::nullopt;
}

FloatFacts FloatAlgebra::Reciprocal(const FloatFacts& a) {
  if (!a.IsFinite() || a.least < 1 / kMostNumerator || a.most > kMostNumerator) return {};
  const auto bound = [](double value, sass::Rounding way) {
    return Precision{false, way}.Rounded(value);
  };
  return {.least = bound((1 - kReciprocalError) / a.most, sass::kDown),
          .most = bound((1 + kReciprocalError) / a.least, sass::kUp),
          .may_be_nan = false,
          .reciprocal_of = a.AsInteger()};
}

FloatFacts FloatAlgebra::Least(const FloatFacts& a, const FloatFacts& b) {
  double most = std::min(a.most, b.most);
  if (a.may_be_nan) most = std::max(most, b.most);
  if (b.may_be_nan) most = std::max(most, a.most);
  return {std::min(a.least, b.least), most, a.may_be_nan && b.may_be_nan,
          Aligned(a.value, b.value, Min)};
}

FloatFacts FloatAlgebra::Most(const FloatFacts& a, const FloatFacts& b) {
  return Least(a.Negated(), b.Negated()).Negated();
}

FloatFacts FloatAlgebra::OneOf(const Expr& condition, const FloatFacts& a, const FloatFacts& b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most), a.may_be_nan || b.may_be_nan,
          Aligned(a.value, b.value,
                  [&](const Expr& x, const Expr& y) { return Select(condition, x, y); })};
}

std::optional<Expr> FloatAlgebra::Compared(const FloatFacts& a, const FloatFacts& b, int outcomes) {
  constexpr int kUnordered = 8;
  const int possible = (a.least < b.most ? sass::kLt : 0) | (a.most > b.least ? sass::kGt : 0) |
                       (a.least <= b.most && b.least <= a.most ? sass::kEq : 0) |
                       (a.may_be_nan || b.may_be_nan ? kUnordered : 0);
  if ((possible & outcomes) == 0) return 0;
  if ((possible & ~outcomes) == 0) return 1;
  const std::optional<Dyadic> lead = Aligned(a.value, b.value, std::minus());
  return lead ? std::optional(HasOrder(lead->numerator, outcomes)) : std::nullopt;
}

// A numerator with too many digits moves by less than a unit in its last place, to another integer.
std::optional<Dyadic> FloatAlgebra::Rounded(const std::optional<Dyadic>& exact) const {
  if (!exact) return std::nullopt;
  Dyadic value = *exact;
  for (; value.shift > 0 && value.numerator.CommonDivisor() % 2 == 0; --value.shift) {
    value.numerator = value.numerator / 2;
  }
  const auto [least, most] = value.numerator.Range();
  const Int magnitude = std::max(-least, most);
  const Int step = Gcd(value.numerator.CommonDivisor(), Int::Pow2(kMostShift));
  if (magnitude <= step * Int::Pow2(precision_.digits())) return value;
  const Int error = magnitude / Int::Pow2(precision_.digits() - 1);
  return Dyadic{value.numerator + opaque_({-error, error}), value.shift};
}

}  // namespace doorbell::verify
