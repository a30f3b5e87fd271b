#include "verify/trace/words.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "verify/trace/quotients.h"

namespace doorbell::verify {
namespace {

using Kind = Atom::Kind;

constexpr int kMixedBitLimit = 12;
constexpr int64_t kLeastWrappedMultiplier = 1 << 24;
constexpr int64_t kMostMultiplier = int64_t{1} << 52;

// The operand of a test of this kind, with the test negated or not.
std::optional<Expr> Tested(const Expr& test, Kind kind, bool negated) {
  const Expr plain = negated ? 1 - test : test;
  const Atom* atom = plain.AsAtom();
  return atom != nullptr && atom->kind == kind ? std::optional(atom->operands[0]) : std::nullopt;
}

// Whether the value lies strictly between -2^32 and 2^32. In the difference of the low words of
// p + 4 and p, the p cancels, and Range() then no longer sees two remainders. So this puts back all
// the remainders at once.
bool IsUnderAWord(const Expr& value) {
  const Int word = Int::Pow2(32);
  const auto is_under = [&](const Interval& range) {
    return -word < range.least && range.most < word;
  };
  if (is_under(value.Range())) return true;
  Expr rest = value;
  Interval remainders;
  for (const Term& term : value.terms()) {
    const Atom& atom = *term.factors[0];
    if (term.factors.size() != 1 || atom.kind != Kind::kQuotient || !atom.operands[1].Is(word) ||
        Abs(term.coefficient) != word) {
      continue;
    }
    // 2^32 * (x / 2^32) is x less a remainder.
    const Int sign = term.coefficient / word;
    rest = rest - Expr(0, {term}) + atom.operands[0] * sign;
    (sign > 0 ? remainders.least : remainders.most) += -sign * (word - 1);
  }
  const auto [least, most] = rest.Range();
  return is_under({least + remainders.least, most + remainders.most});
}

// A word, and the bits of it that are the same for all values.
struct KnownBits {
  explicit KnownBits(const Expr& operand) : value(Wrapped(operand, 32)) {
    const auto [least, most] = value.Range();
    const Int step = (value - value.constant()).CommonDivisor();
    for (int bit = 0; bit < 32; ++bit) {
      const Int weight = Int::Pow2(bit);
      if (step % (2 * weight) == 0) of[bit] = value.constant() / weight % 2 != 0;
      if (least / weight == most / weight) of[bit] = least / weight % 2 != 0;
    }
  }

  Expr value;
  std::array<std::optional<bool>, 32> of;
};

// What one bit of the result is: fixed, one operand's or its inverse, or mixed from several.
struct Effect {
  static constexpr int kFixed = 3;
  static constexpr int kMixed = 4;

  int source;
  bool inverted;  // For a fixed bit, its value.

  friend bool operator==(const Effect&, const Effect&) = default;
};

Effect EffectOn(int bit, int64_t table, const std::array<KnownBits, 3>& operands) {
  for (const int source : {Effect::kFixed, 0, 1, 2}) {
    for (const bool inverted : {false, true}) {
      bool fits = true;
      for (int row = 0; row < 8; ++row) {
        const auto input = [&](int i) { return (row >> (2 - i) & 1) != 0; };
        const auto can_be = [&](int i) {
          return operands[i].of[bit].value_or(input(i)) == input(i);
        };
        if (!can_be(0) || !can_be(1) || !can_be(2)) continue;
        fits &=
            ((table >> row & 1) != 0) == ((source != Effect::kFixed && input(source)) != inverted);
      }
      if (fits) return {source, inverted};
    }
  }
  return {Effect::kMixed, false};
}

Expr MixedBit(int bit, int64_t table, const std::array<KnownBits, 3>& operands, int depth = 0) {
  if (depth == 3) return table & 1;
  return Select(Wrapped(operands[depth].value / Int::Pow2(bit), 1),
                MixedBit(bit, table >> (4 >> depth), operands, depth + 1),
                MixedBit(bit, table, operands, depth + 1));
}

// The degree of `value` as a polynomial, through quotients and choices, in the atoms that are wide.
int WideDegree(const Expr& value) {
  std::unordered_map<const Atom*, int> degrees;
  const auto degree_of = [&](const Expr& expr) {
    int most = 0;
    for (const Term& term : expr.terms()) {
      int sum = 0;
      for (const AtomPtr& factor : term.factors) sum += degrees.at(factor.get());
      most = std::max(most, sum);
    }
    return most;
  };
  for (const AtomPtr& atom : value.Atoms()) {
    int degree = 1;
    for (const Expr& operand : atom->operands) degree = std::max(degree, degree_of(operand));
    const bool is_wide = atom->range.most - atom->range.least > INT32_MAX;
    degrees[atom.get()] = is_wide ? degree : 0;
  }
  return degree_of(value);
}

}  // namespace

bool IsHopelessProduct(const Expr& a, const Expr& b) {
  return !a.IsConstant() && !b.IsConstant() && WideDegree(a) + WideDegree(b) > 2;
}

Expr Reduced(const Expr& value, int bits) {
  std::vector<Term> terms = value.terms();
  for (Term& term : terms) {
    // A multiplier from 2^(bits - 1) up is left as it is, since it may be an unsigned one.
    if (Abs(term.coefficient) < Int::Pow2(bits)) continue;
    // So is a divisor's multiplier times a stride, or it would not rejoin with its high word.
    const Int wrapped = WrapSigned(term.coefficient, bits);
    const bool is_multiplier = bits == 32 && Abs(wrapped) >= kLeastWrappedMultiplier &&
                               Abs(term.coefficient) < kMostMultiplier;
    if (!is_multiplier) term.coefficient = wrapped;
  }
  return {WrapSigned(value.constant(), bits), std::move(terms)};
}

Expr Wrapped(const Expr& value, int bits) {
  const Int modulus = Int::Pow2(bits);
  if (value.IsConstant()) return value.constant() % modulus;
  const Interval range = value.Range();
  if (range.least >= 0 && range.most < modulus) return value;
  // Not `%`, which may seal the remainder: a word must stay open to rejoin with its carry.
  const Expr reduced = Reduced(value, bits);
  return reduced - DividedBy(reduced, modulus) * modulus;
}

Expr WrappedSigned(const Expr& value, int bits) {
  const Int half = Int::Pow2(bits - 1);
  return Wrapped(value + half, bits) - half;
}

Expr ShiftedRight(const Expr& value, int bits) {
  return WithoutMultipliers(DividedBy(value, Int::Pow2(bits)));
}

Expr IsLess(const Expr& a, const Expr& b) {
  if (!b.Is(0) || a.IsConstant()) return Less(a, b);
  // For m > 0, x < 0 just where x / m < 0.
  if (const Atom* atom = a.AsAtom();
      atom != nullptr && atom->kind == Kind::kQuotient && atom->operands[1].IsConstant()) {
    return IsLess(atom->operands[0], 0);
  }
  const Term& greatest =
      *std::ranges::max_element(a.terms(), {}, [](const Term& t) { return Abs(t.coefficient); });
  const Int unit = Abs(greatest.coefficient);
  const auto [least, most] = (a - Expr(0, {greatest})).Range();
  if (unit == 1 || least / unit != most / unit) return Less(a, 0);
  const Expr units = Expr(0, {{greatest.coefficient / unit, greatest.factors}}) + least / unit;
  return units.Range() == Interval{-1, 0} && units.AsAtom() == nullptr ? -units : IsLess(units, 0);
}

Expr SelectOrCompare(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  // PLOP3 copies a predicate by such a choice.
  if ((if_true.Is(1) && if_false.Is(0)) || (if_true.Is(0) && if_false.Is(1))) {
    return if_true.Is(1) ? All({condition}) : Not(condition);
  }
  // A minimum whose operands meet only at the edges of their ranges is one of them.
  for (const bool negated : {false, true}) {
    const std::optional<Expr> lead = Tested(condition, Kind::kIsNegative, negated);
    if (lead && lead->Range().most == 0 &&
        (if_true - if_false == *lead || if_false - if_true == *lead)) {
      return negated ? if_false : if_true;
    }
  }
  const Int word = Int::Pow2(32);
  const std::optional<Expr> same = Tested(condition, Kind::kIsZero, false);
  for (const Kind kind : {Kind::kIsNegative, Kind::kIsZero}) {
    for (const bool negated : {false, true}) {
      const std::optional<Expr> low = Tested(if_true, kind, negated);
      const std::optional<Expr> high = Tested(if_false, kind, negated);
      if (!same || !low || !high || (*high != *same && *high != -*same)) continue;
      if (!IsUnderAWord(*low)) continue;
      const Expr whole = *high * word + *low;
      const Expr holds = kind == Kind::kIsZero ? Equal(whole, 0) : Less(whole, 0);
      return negated ? Not(holds) : holds;
    }
  }
  return Select(condition, if_true, if_false);
}

Expr BitwiseLogic(int64_t table, const std::array<Expr, 3>& operands,
                  const std::function<Expr(Interval)>& unknown) {
  if (std::ranges::all_of(operands, &Expr::IsConstant)) {
    uint64_t result = 0;
    for (int row = 0; row < 8; ++row) {
      const auto input = [&](int i) {
        return operands[i].constant().LowBits() ^ ((row >> (2 - i) & 1) - 1);
      };
      if ((table >> row & 1) != 0) result |= input(0) & input(1) & input(2);
    }
    return static_cast<uint32_t>(result);
  }
  const std::array known = {KnownBits(operands[0]), KnownBits(operands[1]), KnownBits(operands[2])};
  std::array<Effect, 32> effects;
  for (int bit = 0; bit < 32; ++bit) effects[bit] = EffectOn(bit, table, known);
  const bool spells_out =
      std::ranges::count(effects, Effect::kMixed, &Effect::source) <= kMixedBitLimit;
  Expr result;
  for (int low = 0, high = 1; low < 32; low = high++) {
    const auto [source, inverted] = effects[low];
    if (source == Effect::kMixed && spells_out) {
      result = result + MixedBit(low, table, known) * Int::Pow2(low);
      continue;
    }
    while (high < 32 && effects[high] == effects[low]) ++high;
    Expr run;
    if (source == Effect::kMixed) {
      run = unknown({0, Int::Pow2(high - low) - 1}) * Int::Pow2(low);
    } else if (source != Effect::kFixed) {
      run = Wrapped(known[source].value, high) - Wrapped(known[source].value, low);
    }
    result = result + (inverted ? Int::Pow2(high) - Int::Pow2(low) - run : run);
  }
  return result;
}

}  // namespace doorbell::verify
