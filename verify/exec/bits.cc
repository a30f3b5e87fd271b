#include "verify/exec/bits.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "verify/trace/quotients.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// For each operand, the rows of a truth table in which its bit is set.
constexpr std::array<int, 3> kRowsOf = {0xf0, 0xcc, 0xaa};
constexpr int kAllRows = 0xff;
constexpr int kMixtureDepth = 3;
// Enough for a shift by any count.
constexpr int kMostChoices = 66;
// A value with so few bits has its ones counted, and one with so few is reversed, bit by bit.
constexpr int kCountedBits = 10;
constexpr int kReversedBits = 16;

int WidthOf(Int value) { return std::bit_width(std::clamp<Int>(value, 0, UINT32_MAX).LowBits()); }

Expr BitOf(const Expr& value, int bit) { return Wrapped(value / Int::Pow2(bit), 1); }

// The condition of an outermost choice in `value`, not counting those within conditions.
std::optional<Expr> FirstChoice(const Expr& value) {
  if (value.IsConstant()) return std::nullopt;
  const Atom& atom = *value.terms().back().factors.back();
  if (atom.kind == Atom::Kind::kSelect) return atom.operands[0];
  return atom.kind == Atom::Kind::kQuotient ? FirstChoice(atom.operands[0]) : std::nullopt;
}

// `of` applied to each value of an expression that only chooses among constants, as 1 << k does.
std::optional<Expr> ByChoice(const Expr& value, const std::function<Expr(Int)>& of, int& choices) {
  if (value.IsConstant()) return of(value.constant());
  const std::optional<Expr> condition = FirstChoice(value);
  if (!condition || ++choices > kMostChoices) return std::nullopt;
  const std::optional<Expr> if_true = ByChoice(value.Choosing(*condition, true), of, choices);
  if (!if_true) return std::nullopt;
  const std::optional<Expr> if_false = ByChoice(value.Choosing(*condition, false), of, choices);
  return if_false ? std::optional(Select(*condition, *if_true, *if_false)) : std::nullopt;
}

// The same, or for a sign mask such as x >> 31, `of` applied to -1 and to 0.
std::optional<Expr> ByValue(const Expr& value, const std::function<Expr(Int)>& of) {
  if (value.IsConstant()) return std::nullopt;
  int choices = 0;
  if (std::optional<Expr> chosen = ByChoice(value, of, choices)) return chosen;
  if (RangeInFractions(value) != Interval{-1, 0}) return std::nullopt;
  const Expr if_negative = of(-1);
  return Select(IsLess(value, 0), if_negative, of(0));
}

// No less than the bit width of `value`, and chosen as that is.
Expr WidthBound(const Expr& value, int choices = 0) {
  const Atom* atom = value.AsAtom();
  if (atom == nullptr || atom->kind != Atom::Kind::kSelect || choices == kMostChoices) {
    return WidthOf(value.Range().most);
  }
  return Select(atom->operands[0], WidthOf(atom->operands[1].Range().most),
                WidthBound(atom->operands[2], choices + 1));
}

}  // namespace

Expr Bits::Logic(int64_t table, const std::array<Expr, 3>& operands) {
  const Mixture mixture{table, operands};
  std::optional<Expr> result;
  const bool mixes_variables = std::ranges::count_if(operands, &Expr::IsConstant) < 2;
  for (size_t i = 0; i < 3 && !result; ++i) {
    if (!mixes_variables && RangeInFractions(operands[i]) != Interval{-1, 0}) continue;
    result = ByValue(operands[i], [&](Int value) {
      Mixture one_case = mixture;
      one_case.operands[i] = value;
      return Mixed(one_case);
    });
  }
  if (!result) result = Mixed(mixture);
  if (!result->IsConstant()) mixtures_.try_emplace(Reduced(*result, 32), mixture);
  return *result;
}

Expr Bits::Mixed(const Mixture& mixture) {
  const auto& operands = mixture.operands;
  bool is_opaque = false;
  Expr result = BitwiseLogic(mixture.table, operands, [&](Interval range) {
    is_opaque = true;
    return Function(range, {operands.begin(), operands.end()});
  });
  // An operand that every set bit is also set in is an upper bound, as n - 1 is for x & (n - 1).
  for (size_t i = 0; i < 3 && is_opaque; ++i) {
    const Expr mask = Wrapped(operands[i], 32);
    if ((mixture.table & ~kRowsOf[i]) == 0 && mask.Range().most <= INT32_MAX) {
      result = Min(result, mask);
    }
  }
  return result;
}

Expr Bits::CountOnes(const Expr& value) {
  const auto count = [](Int word) { return std::popcount(static_cast<uint32_t>(word.LowBits())); };
  if (value.IsConstant()) return count(value.constant());
  if (const std::optional<Expr> counts = ByValue(value, count)) return *counts;
  const int width = WidthOf(value.Range().most);
  if (width > kCountedBits) return Min(Function({0, width}, {value}), WidthBound(value));
  Expr ones;
  for (int bit = 0; bit < width; ++bit) ones = ones + BitOf(value, bit);
  return ones;
}

Expr Bits::BitWidth(const Expr& value) {
  const int least = WidthOf(value.Range().least);
  const int most = WidthOf(value.Range().most);
  if (!opaque_.IsKnown(value) && most - least > kCountedBits) {
    return Select(doorbell::Equal(value, 0), 0, Function({std::max(least, 1), most}, {value}));
  }
  Expr width = most;
  for (int bits = most - 1; bits >= least; --bits) {
    width = Select(doorbell::Less(value, Int::Pow2(bits)), bits, width);
  }
  return width;
}

Expr Bits::Reverse(const Expr& value) {
  const int width = WidthOf(value.Range().most);
  if (width > kReversedBits && !value.IsConstant()) {
    const Expr high_bits = Function({1, Int::Pow2(width) - 1}, {value});
    return Select(doorbell::Equal(value, 0), 0, high_bits * Int::Pow2(32 - width));
  }
  Expr reversed;
  for (int bit = 0; bit < width; ++bit) {
    reversed = reversed + BitOf(value, bit) * Int::Pow2(31 - bit);
  }
  return reversed;
}

Expr Bits::Less(const Expr& a, const Expr& b) const {
  if (b.IsConstant()) {
    if (const std::optional<Expr> below = IsBelow(a, b.constant())) return *below;
  } else if (a.IsConstant()) {
    if (const std::optional<Expr> below = IsBelow(b, a.constant() + 1)) return Not(*below);
  }
  return IsLess(a, b);
}

Expr Bits::Equal(const Expr& a, const Expr& b) const {
  const Expr& word = a.Is(0) ? b : a;
  const bool tests_mixture = (a.Is(0) || b.Is(0)) && MixtureOf(word) != nullptr &&
                             (word == Wrapped(word, 32) || word == WrappedSigned(word, 32));
  return tests_mixture ? FitsIn(word, 0, kMixtureDepth) : doorbell::Equal(a, b);
}

std::optional<Expr> Bits::IsBelow(const Expr& a, Int limit) const {
  if (MixtureOf(a) == nullptr) return std::nullopt;
  if (limit == 0 && a == WrappedSigned(a, 32)) return SignOf(a, kMixtureDepth);
  const int bits = WidthOf(limit) - 1;
  if (limit <= 0 || limit != Int::Pow2(bits) || a != Wrapped(a, 32)) return std::nullopt;
  return FitsIn(a, bits, kMixtureDepth);
}

const Bits::Mixture* Bits::MixtureOf(const Expr& word) const {
  if (mixtures_.empty() || word.IsConstant()) return nullptr;
  const auto found = mixtures_.find(Reduced(word, 32));
  return found == mixtures_.end() ? nullptr : &found->second;
}

Expr Bits::SignOf(const Expr& word, int depth) const {
  Expr plain = IsLess(WrappedSigned(word, 32), 0);
  const Mixture* mixture = MixtureOf(word);
  if (mixture == nullptr || depth == 0 || plain.IsConstant()) return plain;
  const std::function<Expr(int64_t, int)> look_up = [&](int64_t table, int operand) -> Expr {
    if (operand == 3) return table & 1;
    const Expr sign = SignOf(mixture->operands[operand], depth - 1);
    const Expr if_set = look_up(table >> (4 >> operand), operand + 1);
    const Expr if_clear = look_up(table, operand + 1);
    if (if_set.IsConstant() && if_clear.IsConstant()) return if_clear + sign * (if_set - if_clear);
    return Select(sign, if_set, if_clear);
  };
  return look_up(mixture->table, 0);
}

// A bit of a mixture is clear in certain rows of its table. If those are just the rows in which
// some operands are clear and some pairs agree, the same can be asked of all the high bits at once.
Expr Bits::FitsIn(const Expr& word, int bits, int depth) const {
  const auto high = [&](const Expr& e) { return Wrapped(e, 32) / Int::Pow2(bits); };
  Expr plain = bits == 0 ? doorbell::Equal(high(word), 0)
                         : doorbell::Less(Wrapped(word, 32), Int::Pow2(bits));
  const Mixture* mixture = MixtureOf(word);
  if (mixture == nullptr || depth == 0 || plain.IsConstant()) return plain;
  const auto& operands = mixture->operands;
  int possible = kAllRows;
  for (size_t i = 0; i < 3; ++i) possible &= high(operands[i]).Is(0) ? ~kRowsOf[i] : kAllRows;
  const int clear = ~mixture->table & possible;
  std::vector<Expr> conditions;
  // Takes a condition that holds in all the clear rows, and that rules out some other.
  const auto needs = [&](int ruled_out) {
    if ((clear & ruled_out) != 0 || (possible & ruled_out) == 0) return false;
    possible &= ~ruled_out;
    return true;
  };
  for (size_t i = 0; i < 3; ++i) {
    if (needs(kRowsOf[i])) conditions.push_back(FitsIn(operands[i], bits, depth - 1));
  }
  for (const auto& [i, j] : {std::pair(0, 1), {0, 2}, {1, 2}}) {
    if (needs(kRowsOf[i] ^ kRowsOf[j])) {
      conditions.push_back(doorbell::Equal(high(operands[i]), high(operands[j])));
    }
  }
  return possible == clear ? All(conditions) : plain;
}

Expr Bits::Function(Interval range, const std::vector<Expr>& inputs) {
  if (range.least == range.most) return range.least;
  return opaque_.Make(range, SharedBy::kAll, inputs);
}

}  // namespace doorbell::verify
