#include "verify/exec/wide_division.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/semantics.h"
#include "program/expr/expr.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;
using Pair = std::array<Expr, 2>;  // The low word, then the high one.

constexpr size_t kMostInstructions = 160;
// Added to a float's bits, it multiplies by 2^64 and takes off two units in the last place.
constexpr int64_t kScaleAndLowerWide = 0x1ffffffe;
constexpr int64_t kWordValues = int64_t{1} << 32;

Expr Joined(const Pair& a) { return a[0] + a[1] * kWordValues; }
// Modulo 2^64.
Expr LowProduct(const Pair& a, const Pair& b) {
  return a[0] * b[0] + (a[0] * b[1] + a[1] * b[0]) * kWordValues;
}
Expr HighProduct(const Pair& a, const Pair& b) {
  return a[1] * b[1] + (a[0] * b[1] + a[1] * b[0] + a[0] * b[0] / kWordValues) / kWordValues;
}
Expr IsAtLeast(const Pair& a, const Pair& b) {
  return Select(Equal(a[1], b[1]), Not(Less(a[0], b[0])), Not(Less(a[1], b[1])));
}

// A Machine for sass::Semantics, in which each register starts as a variable. A result that equals
// a goal is replaced by the goal's variable, which keeps the expressions small.
class Matcher {
 public:
  using Value = Expr;

  // Returns false if the division cannot go on through this instruction.
  bool Step(const Instruction& in, size_t index) {
    in_ = &in;
    index_ = index;
    if (in.guard != sass::kPt) return false;
    if (in.op == Op::kI2f || in.op == Op::kMufu || in.op == Op::kF2i) return Seed(in);
    const bool is_indexed = in.a.kind != Operand::Kind::kNone && !in.a.IsHardwired();
    if (in.op == Op::kLdc && !is_indexed && in.size >= sass::kB32 &&
        in.constant_indexing == sass::ConstantIndexing::kPlain) {
      for (int word = 0; word < sass::BytesOf(in.size) / 4; ++word) {
        Write(in.d, word, Read(in.b, word));
      }
      return true;
    }
    if (sass::ClassOf(in.op) != sass::OpClass::kInteger || in.op == Op::kR2ur) return false;
    NoteDividend(in);
    sass::Semantics(in, *this).Execute();
    return true;
  }

  const WideDivision& found() const { return found_; }

  Expr Read(const Operand& operand, int word) {
    if (operand.kind == Operand::Kind::kImmediate) return operand.value;
    Expr value = operand.IsPredicate() ? 1 : 0;
    if (!operand.IsHardwired() && operand.kind != Operand::Kind::kNone) {
      const auto [entry, is_new] = held_.try_emplace(PlaceOf(operand, word));
      if (is_new) entry->second = Fresh(operand.IsPredicate());
      value = entry->second;
    }
    return operand.IsPredicate() && operand.negated ? 1 - value : value;
  }

  void Write(const Operand& operand, int word, const Expr& value) {
    if (operand.IsHardwired() || operand.kind == Operand::Kind::kNone) return;
    Expr& held = held_[PlaceOf(operand, word)] = operand.IsPredicate() ? value : Reduced(value, 32);
    const std::set<Variable> variables = held.Variables();
    if (std::ranges::none_of(variables, [&](auto& v) { return steps_.contains(v); })) {
      const bool is_of_divisor = std::ranges::all_of(
          variables, [&](auto& v) { return Expr(v) == divisor_[0] || Expr(v) == divisor_[1]; });
      if (!is_of_divisor && !IsVariable(held)) held = Fresh(operand.IsPredicate());
      return;
    }
    found_.steps.insert(index_);
    for (const Goal& goal : goals_) {
      if (goal.variables != variables || !AreSameWord(goal.value, held)) continue;
      if (goal.result && operand == in_->d && word == 0) found_.results[index_] = *goal.result;
      held = goal.stand_in;
      return;
    }
  }

  Expr Special(int64_t /*number*/) { return Fresh(); }
  static Expr Constant(int64_t value) { return value; }
  static Expr Low(const Expr& value, int bits) { return Wrapped(value, bits); }
  static Expr Signed(const Expr& value) { return WrappedSigned(value, 32); }
  static Expr ShiftLeft(const Expr& value, const Expr& bits) { return value * Pow2(bits); }
  static Expr ShiftRight(const Expr& value, const Expr& bits) { return value / Pow2(bits); }
  static Expr Less(const Expr& a, const Expr& b) { return doorbell::Less(a, b); }
  static Expr Equal(const Expr& a, const Expr& b) { return doorbell::Equal(a, b); }
  static Expr Both(const Expr& p, const Expr& q) { return All({p, q}); }
  static Expr Either(const Expr& p, const Expr& q) { return Any({p, q}); }
  static Expr Select(const Expr& p, const Expr& a, const Expr& b) {
    return doorbell::Select(p, a, b);
  }
  Expr Logic(int64_t table, const Expr& a, const Expr& b, const Expr& c) {
    return BitwiseLogic(table, {a, b, c}, [&](Interval range) { return Named(range); });
  }
  Expr CountOnes(const Expr& /*value*/) { return Fresh(); }
  Expr BitWidth(const Expr& /*value*/) { return Fresh(); }
  Expr Reverse(const Expr& /*value*/) { return Fresh(); }

 private:
  using Place = std::tuple<Operand::Kind, int, int64_t>;
  struct Goal {
    Expr value;
    std::set<Variable> variables;
    Expr stand_in;
    std::optional<WideDivision::Result> result;
  };

  static Place PlaceOf(const Operand& operand, int word) {
    const int stride = operand.kind == Operand::Kind::kConstant ? 4 : 1;
    return {operand.kind, operand.bank, operand.value + int64_t{stride} * word};
  }
  static bool IsVariable(const Expr& value) {
    return value.IsAffine() && value.AsAtom() != nullptr;
  }

  Variable Named(Interval range) { return {fmt::format("word {}", count_++), range}; }
  Variable Fresh(bool is_predicate = false) { return Named({0, is_predicate ? 1 : UINT32_MAX}); }
  Variable FreshStep(bool is_predicate = false) {
    return *steps_.insert(Fresh(is_predicate)).first;
  }

  Expr AimAt(const Expr& value, const Expr& stand_in,
             std::optional<WideDivision::Result> result = std::nullopt) {
    const Expr word = Reduced(value, 32);
    goals_.push_back({word, word.Variables(), stand_in, result});
    return stand_in;
  }
  Pair AimAtPair(const Expr& value) {
    return {AimAt(value, FreshStep()), AimAt(value / kWordValues, FreshStep())};
  }

  bool Seed(const Instruction& in) {
    if (in.b.negated || in.b.absolute || in.b.part != 0) return false;
    const Expr source = Read(in.b, 0);
    if (!float_) {
      divisor_ = {Wrapped(source, 32), Wrapped(Read(in.b, 1), 32)};
      Write(in.d, 0, *(float_ = FreshStep()));
    } else if (in.op == Op::kMufu && in.mufu == sass::kRcp && in.from == 0 && source == *float_) {
      Write(in.d, 0, *(reciprocal_ = FreshStep()));
    } else if (in.op == Op::kF2i && in.from == sass::kF32 && in.to == sass::kUnsigned64 &&
               in.rounding == sass::kTowardZero && reciprocal_ && !multiplier_ &&
               source == *reciprocal_ + kScaleAndLowerWide) {
      Pair m = {FreshStep(), FreshStep()};
      for (const int word : {0, 1}) Write(in.d, word, m[word]);
      for (int refinement = 0; refinement < 2; ++refinement) {
        m = AimAtPair(Joined(m) + HighProduct(m, AimAtPair(-LowProduct(m, divisor_))));
      }
      multiplier_ = m;
    } else {
      return false;
    }
    return true;
  }

  // This is a guess. If it is wrong, no later goal is met.
  void NoteDividend(const Instruction& in) {
    const bool is_high = in.op == Op::kImadWide;
    if (!multiplier_ || (!is_high && in.op != Op::kImadHi) || dividend_[is_high]) return;
    for (const auto& [factor, other] : {std::pair(in.a, in.b), {in.b, in.a}}) {
      if (Read(factor, 0) != (*multiplier_)[0]) continue;
      dividend_[is_high] = Wrapped(Read(other, 0), 32);
      found_.dividend[is_high] = {index_, other};
      if (dividend_[0] && dividend_[1]) AimAtResults({*dividend_[0], *dividend_[1]});
      return;
    }
  }

  void AimAtResults(const Pair& x) {
    const Expr d = Joined(divisor_);
    const Pair estimate = AimAtPair(HighProduct(*multiplier_, x));
    const Pair left = AimAtPair(Joined(x) - LowProduct(estimate, divisor_));
    corrections_ = {FreshStep(true), FreshStep(true)};
    const Expr p = AimAt(IsAtLeast(left, divisor_), corrections_[0]);
    const Pair less = AimAtPair(Joined(left) - p * d);
    const Expr second_p = AimAt(IsAtLeast(less, divisor_), corrections_[1]);
    for (const int word : {0, 1}) {
      const Int unit = Int::Pow2(32 * word);
      AimAt((Joined(estimate) + p + second_p) / unit, Fresh(), {{false, word}});
      AimAt((Joined(less) - second_p * d) / unit, Fresh(), {{true, word}});
    }
  }

  // Whether they are congruent modulo 2^32, however the corrections come out.
  bool AreSameWord(const Expr& a, const Expr& b) const {
    for (size_t bits = 0; bits < size_t{1} << corrections_.size(); ++bits) {
      Substitution outcome;
      for (size_t i = 0; i < corrections_.size(); ++i) outcome[corrections_[i]] = bits >> i & 1;
      if (!Reduced(a.Substitute(outcome) - b.Substitute(outcome), 32).Is(0)) return false;
    }
    return true;
  }

  const Instruction* in_ = nullptr;
  size_t index_ = 0;
  int count_ = 0;
  std::map<Place, Expr> held_;
  std::set<Variable> steps_;  // Those that stand for a step's results.
  std::vector<Goal> goals_;
  Pair divisor_;
  std::optional<Expr> float_;
  std::optional<Expr> reciprocal_;
  std::optional<Pair> multiplier_;
  std::array<std::optional<Expr>, 2> dividend_;
  std::vector<Variable> corrections_;
  WideDivision found_;
};

// The first instruction after `first` that control can come to from elsewhere.
size_t EndOfStretch(const Kernel& kernel, size_t first) {
  size_t end = std::min(kernel.code.size(), first + kMostInstructions);
  for (size_t from = 0; from < kernel.successors.size(); ++from) {
    for (const size_t to : kernel.successors[from]) {
      if (to > first && to != from + 1) end = std::min(end, to);
    }
  }
  return end;
}

}  // namespace

bool StartsWideDivision(const Instruction& in) {
  return in.op == Op::kI2f && in.from == sass::kUnsigned64 && in.to == sass::kF32 &&
         in.rounding == sass::kUp && in.b.kind != Operand::Kind::kImmediate;
}

std::optional<WideDivision> FindWideDivision(const Kernel& kernel, size_t first) {
  Matcher matcher;
  try {
    const size_t end = EndOfStretch(kernel, first);
    for (size_t at = first; at < end && kernel.code[at]; ++at) {
      if (!matcher.Step(*kernel.code[at], at)) break;
    }
  } catch (const LimitError&) {
    return std::nullopt;
  }
  return matcher.found().results.empty() ? std::nullopt : std::optional(matcher.found());
}

}  // namespace doorbell::verify
