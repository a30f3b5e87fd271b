#include "verify/trace/quotients.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace doorbell::verify {
namespace {

// Nothing here may come near Int's limit.
constexpr double kRoomyBulk = 0x1p110;
// A smaller factor is a stride.
constexpr int kLeastMultiplier = 1 << 7;
constexpr int kFractionDepth = 2;

// The atom, if the term is a multiple of a quotient by a constant.
const Atom* QuotientIn(const Term& term) {
  const Atom* atom = term.factors[0].get();
  return term.factors.size() == 1 && atom->kind == Atom::Kind::kQuotient &&
                 atom->operands[1].IsConstant()
             ? atom
             : nullptr;
}

// (m * y + c) / power
struct Scaling {
  Int m;
  Expr y;
  Int c;
  Int power;
};

// For any p and d > 0 it equals (p * y + s) / d, where s is (e * y + d * c) / power and e is
// m * d - p * power. This gives that form if s is a constant, or with `may_step` takes two values.
std::optional<Expr> AsFraction(const Scaling& scaling, Int p, Int d, bool may_step) {
  const auto& [m, y, c, power] = scaling;
  const Int e = m * d - p * power;
  const auto [least, most] = y.Range();
  const Int first = (e * least + d * c) / power;
  const Int last = (e * most + d * c) / power;
  if (first == last) return (y * p + first) / d;
  if (!may_step || last != first + 1) return std::nullopt;
  return (y * p + last - Less(y, CeilDiv(last * power - d * c, e))) / d;
}

// Tries the convergents p / d of m / power, which are its best approximations.
std::optional<Expr> AsDivision(const Expr& dividend, Int power, bool is_signed) {
  const Int m = (dividend - dividend.constant()).CommonDivisor();
  if (m < kLeastMultiplier) return std::nullopt;
  const Scaling scaling{m, (dividend - dividend.constant()) / m, dividend.constant(), power};
  Int above = m, below = power;
  Int p = 1, d = 0, earlier_p = 0, earlier_d = 1;
  while (below != 0) {
    const Int whole = above / below;
    above = std::exchange(below, above % below);
    earlier_p = std::exchange(p, whole * p + earlier_p);
    earlier_d = std::exchange(d, whole * d + earlier_d);
    const double bulk = d.ToDouble() * (m + power + Abs(scaling.c)).ToDouble() +
                        scaling.y.Bulk() * below.ToDouble();
    if (d > m || bulk >= kRoomyBulk) break;
    // `below` is now |e|. A compiler rounds its multiplier to the next integer, and no further.
    if (p == 0 || below > p * d) continue;
    if (auto division = AsFraction(scaling, p, d, is_signed && p == 1)) return division;
  }
  // What is left of such a product after a shift by all its bits is its sign.
  if (power / m < Int::Pow2(30) || dividend.Bulk() >= kRoomyBulk) return std::nullopt;
  return AsFraction(scaling, 0, 1, /*may_step=*/true);
}

// `depth` is how many levels of quotients to open.
Interval RangeInFractions(const Expr& value, int depth) {
  const Interval plain = value.Range();
  if (depth == 0) return plain;
  Int unit = 1;  // The divisor of the outermost quotient that is no part of a remainder.
  for (const Term& term : value.terms()) {
    const Atom* atom = QuotientIn(term);
    if (atom != nullptr && term.coefficient % atom->operands[1].constant() != 0) {
      unit = atom->operands[1].constant();
    }
  }
  if (unit == 1 || 4 * (value.Bulk() + 1) * unit.ToDouble() >= kRoomyBulk) return plain;
  // In `unit` times the value, put x less a remainder in the place of each m * (x / m).
  Expr rest = value * unit;
  Interval remainders;
  for (const Term& term : value.terms()) {
    const Atom* atom = QuotientIn(term);
    if (atom == nullptr || unit % atom->operands[1].constant() != 0) continue;
    const Int divisor = atom->operands[1].constant();
    const Int multiple = term.coefficient * unit / divisor;
    if (atom->operands[0].Bulk() * Abs(multiple).ToDouble() >= kRoomyBulk) return plain;
    rest = rest - Expr(0, {term}) * unit + atom->operands[0] * multiple;
    (multiple > 0 ? remainders.least : remainders.most) += -multiple * (divisor - 1);
  }
  const auto [least, most] = RangeInFractions(rest, depth - 1);
  return {std::max(plain.least, CeilDiv(least + remainders.least, unit)),
          std::min(plain.most, (most + remainders.most) / unit)};
}

// value / 2^32, where the low word of a negative factor hides a subtraction. A 64-bit x - d * q
// starts as x + (2^32 - d) * q, whose carry is q if the difference is a remainder.
std::optional<Expr> CarryOfSubtraction(const Expr& value) {
  const Int word = Int::Pow2(32);
  Expr carry;
  for (const Term& term : value.terms()) {
    if (term.coefficient > word / 2 && term.coefficient < word) {
      carry = carry + Expr(0, {{1, term.factors}});
    }
  }
  if (carry.Is(0)) return std::nullopt;
  const auto [least, most] = RangeInFractions(value - carry * word, kFractionDepth);
  return least >= 0 && most < word ? std::optional(carry) : std::nullopt;
}

}  // namespace

Interval RangeInFractions(const Expr& value) { return RangeInFractions(value, kFractionDepth); }

Expr DividedBy(const Expr& value, Int divisor) {
  Expr quotient = value / divisor;
  if (quotient.IsConstant()) return quotient;
  const auto [least, most] = RangeInFractions(value);
  if (least / divisor == most / divisor) return least / divisor;
  return divisor == Int::Pow2(32) ? CarryOfSubtraction(value).value_or(quotient) : quotient;
}

Expr WithoutMultipliers(const Expr& value) {
  Expr plain = value;
  for (const Term& term : value.terms()) {
    const Atom* atom = QuotientIn(term);
    if (atom == nullptr) continue;
    const Expr& dividend = atom->operands[0];
    const Int divisor = atom->operands[1].constant();
    const bool is_signed = value.Range().least < 0;
    // Each earlier shift has taken the whole multiples out of the quotient, so put them back.
    if (term.coefficient == 1 && value != Expr(0, {term}) &&
        value.Bulk() * divisor.ToDouble() < kRoomyBulk) {
      const Expr joined = dividend + (value - Expr(0, {term})) * divisor;
      if (const std::optional<Expr> division = AsDivision(joined, divisor, is_signed)) {
        return *division;
      }
      if (Expr again = joined / divisor; again.terms().size() < value.terms().size()) return again;
    }
    if (const std::optional<Expr> division = AsDivision(dividend, divisor, is_signed)) {
      plain = plain - Expr(0, {term}) + *division * term.coefficient;
    }
  }
  if (plain == value) return plain;
  // A quotient that is part of a remainder must stay as it is, or the remainder loses its range.
  const Interval before = value.Range();
  const Interval after = plain.Range();
  return after.most - after.least <= before.most - before.least + 1 ? plain : value;
}

}  // namespace doorbell::verify
