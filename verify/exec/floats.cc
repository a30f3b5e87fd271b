#include "verify/exec/floats.h"

#include <algorithm>
#include <cmath>

#include "base/int.h"
#include "encoder/sass/operands.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;

constexpr Precision kSingle{false};
constexpr size_t kMostReciprocals = 3;
constexpr int kMostChoicesOfFloats = 4;
constexpr double kLeastHugeAngle = 0x1p15;

bool IsFollowed(uint8_t float_type) { return float_type == sass::kF32 || float_type == sass::kF64; }
bool IsPlain(const Operand& operand) { return !operand.negated && !operand.absolute; }

double WithModifiers(double value, const Operand& operand) {
  if (operand.absolute) value = std::abs(value);
  return operand.negated ? -value : value;
}

Interval RangeOfInteger(uint8_t type) {
  const Int values = Int::Pow2(8 * sass::BytesOfInteger(type));
  return type % 2 != 0 ? Interval{-values / 2, values / 2 - 1} : Interval{0, values - 1};
}

}  // namespace

bool Floats::Compute() {
  const Instruction& in = thread_.instruction();
  if (in.a.part != 0 || in.b.part != 0 || in.c.part != 0) return false;
  switch (in.op) {
    case Op::kFadd:
    case Op::kFmul:
    case Op::kFfma:
      return Arithmetic(in, /*is_double=*/false);
    case Op::kDadd:
    case Op::kDmul:
    case Op::kDfma:
      return Arithmetic(in, /*is_double=*/true);
    case Op::kFmnmx:
      return Extreme(in);
    case Op::kMufu:
      return in.mufu == sass::kRcp && in.from == 0 && Reciprocal(in);
    case Op::kFsetp:
    case Op::kDsetp:
      return Compare(in, in.op == Op::kDsetp);
    case Op::kFsel:
      if (!IsPlain(in.a) || !IsPlain(in.b) || in.flush != sass::kKeepSubnormals) return false;
      thread_.Write(in.d, 0,
                    Select(thread_.Read(in.predicate_in), thread_.Read(in.a), thread_.Read(in.b)));
      return true;
    case Op::kI2f:
    case Op::kI2fp:
      return IsFollowed(in.to) && IsPlain(in.b) && FromInteger(in);
    case Op::kF2f:
    case Op::kFrnd:
      return IsFollowed(in.from) && (in.op == Op::kFrnd || IsFollowed(in.to)) && FromFloat(in);
    case Op::kF2i:
      return IsFollowed(in.from) && ToInteger(in);
    default:  // The result is opaque.
      return false;
  }
}

bool Floats::Arithmetic(const Instruction& in, bool is_double) {
  if (in.product_scale != sass::ProductScale::kOne || in.relu) return false;
  const Precision precision{is_double, in.rounding};
  const bool adds = in.op == Op::kFadd || in.op == Op::kDadd;
  const bool multiplies = in.op == Op::kFmul || in.op == Op::kDmul;
  const auto on_values = [&](const std::vector<double>& x) -> std::optional<double> {
    // FMZ has its own rule for a product with 0, which may change a zero's sign.
    if (in.flush == sass::kFmz) return std::nullopt;
    const double value =
        adds ? precision.Fused(x[0], 1, x[1])
             : precision.Fused(x[0], x[1], multiplies ? precision.NeutralZero() : x[2]);
    return !in.saturates ? value : value > 0 ? std::min(value, 1.0) : 0;
  };
  const auto on_facts = [&](const std::vector<FloatFacts>& x) {
    const FloatAlgebra algebra = AlgebraOf(precision);
    const FloatFacts one = FloatFacts::OfConstant(1);
    FloatFacts facts = adds         ? algebra.Fused(x[0], one, x[1])
                       : multiplies ? algebra.Product(x[0], x[1])
                                    : algebra.Fused(x[0], x[1], x[2]);
    if (!in.saturates) return facts;
    return FloatAlgebra::Least(FloatAlgebra::Most(facts, FloatFacts::OfConstant(0)), one);
  };
  return Apply(adds || multiplies ? std::vector{in.a, in.b} : std::vector{in.a, in.b, in.c},
               precision, precision, on_values, on_facts);
}

bool Floats::Extreme(const Instruction& in) {
  const Expr takes_least = thread_.Read(in.predicate_in);
  if (!takes_least.IsConstant() || in.keeps_nan || in.xors_signs) return false;
  const auto on_values = [&](const std::vector<double>& x) {
    const bool first_is_less = x[0] == x[1] ? std::signbit(x[0]) : x[0] < x[1];
    return x[first_is_less == takes_least.Is(1) ? 0 : 1];
  };
  return Apply({in.a, in.b}, kSingle, kSingle, on_values, [&](const std::vector<FloatFacts>& x) {
    return (takes_least.Is(1) ? FloatAlgebra::Least : FloatAlgebra::Most)(x[0], x[1]);
  });
}

bool Floats::Reciprocal(const Instruction& in) {
  const FloatFacts facts = FactsOf(in.b, kSingle);
  const double magnitude = std::abs(facts.least);
  if (!facts.IsFinite() || facts.least != facts.most || magnitude < 0x1p-120 ||
      magnitude > 0x1p120) {
    WriteFacts(FloatAlgebra::Reciprocal(facts), kSingle);
    return true;
  }
  const Variable pick = thread_.recorder().opaque.Make({-1, 1}, SharedBy::kAll);
  reciprocals_.insert(pick);
  WriteBits(Expr(pick) + kSingle.BitsOf(1 / static_cast<float>(facts.least)), false);
  return true;
}

bool Floats::Compare(const Instruction& in, bool is_double) {
  // For f64, "never" and "always" stand for a minimum and a maximum.
  if (in.compare % 15 == 0 || in.predicate_out == in.predicate_out2) return false;
  const std::optional<Expr> holds = Order(in, {is_double});
  if (!holds) return false;
  const Expr also = thread_.Read(in.predicate_in);
  const auto combined = [&](const Expr& p) {
    return in.combine == sass::kAnd  ? All({p, also})
           : in.combine == sass::kOr ? Any({p, also})
                                     : Select(also, Not(p), p);
  };
  thread_.Write(in.predicate_out2, 0, combined(Not(*holds)));
  thread_.Write(in.predicate_out, 0, combined(*holds));
  return true;
}

std::optional<Expr> Floats::Order(const Instruction& in, Precision precision) {
  const FloatFacts a = FactsOf(in.a, precision);
  const FloatFacts b = FactsOf(in.b, precision);
  std::optional<Expr> holds = FloatAlgebra::Compared(a, b, in.compare);
  if (holds && holds->IsConstant()) return holds;
  const auto either = [&] { return OpaqueFunctions()({0, 1}); };
  if (in.a.absolute && !in.a.negated && b.IsFinite() && b.least >= kLeastHugeAngle) {
    // This is how sin and cos come to their slow path, which indexes a table by the exponent.
    const Int unit = Int::Pow2(precision.is_double ? 32 : 0);
    const Expr magnitude = Wrapped(BitsOf(in.a, precision.is_double) / unit, 31);
    const Expr is_less = Less(magnitude, precision.BitsOf(b.least) / unit);
    return Select(is_less, (in.compare & sass::kLt) != 0, holds ? *holds : either());
  }
  if (holds || (!FloatPosition::IsGivenBy(a) && !FloatPosition::IsGivenBy(b))) return holds;
  const FloatPosition first = PositionOf(in.a, precision);
  const FloatPosition second = PositionOf(in.b, precision);
  return first.Compared(second, in.compare, either());
}

bool Floats::FromInteger(const Instruction& in) {
  const Precision precision{in.to == sass::kF64, in.rounding};
  const int bits = 8 * sass::BytesOfInteger(in.from);
  if (bits == 64 && in.b.kind == Operand::Kind::kImmediate) return false;
  const Expr integer = (in.from % 2 != 0 ? WrappedSigned : Wrapped)(BitsOf(in.b, bits == 64), bits);
  if (integer.IsConstant()) {
    WriteBits(precision.BitsOf(precision.Rounded(LongDoubleOf(integer.constant()))),
              precision.is_double);
  } else {
    WriteFacts(AlgebraOf(precision).FromInteger(integer), precision);
  }
  return true;
}

bool Floats::FromFloat(const Instruction& in) {
  const bool makes_whole = in.op == Op::kFrnd;
  const Precision from{in.from == sass::kF64};
  const Precision to{makes_whole ? from.is_double : in.to == sass::kF64, in.rounding};
  if (in.saturates || (!makes_whole && in.to == in.from)) return false;
  const auto on_values = [&](const std::vector<double>& x) {
    return makes_whole ? Whole(x[0], in.rounding) : to.Rounded(x[0]);
  };
  if (makes_whole && !from.is_double && in.rounding != sass::kNearest &&
      !FactsOf(in.b, from).IsFinite()) {
    const FloatPosition whole = PositionOf(in.b, from).RoundedToWhole(in.rounding);
    const Expr bits = WriteFacts(AlgebraOf(to).RoundedToWhole(FactsOf(in.b, from)), to);
    for (auto& positions : positions_[0]) positions.emplace(bits, whole);
    return true;
  }
  return Apply({in.b}, from, to, on_values, [&](const std::vector<FloatFacts>& x) {
    return makes_whole ? AlgebraOf(to).RoundedToWhole(x[0]) : AlgebraOf(to).FromFloat(x[0]);
  });
}

bool Floats::ToInteger(const Instruction& in) {
  const Precision precision{in.from == sass::kF64, in.rounding};
  const bool is_wide = sass::BytesOfInteger(in.to) == 8;
  const FloatFacts facts = FactsOf(in.b, precision);
  if (facts.may_be_nan && (!in.nan_to_zero || is_wide || precision.is_double)) return false;
  const Interval range = RangeOfInteger(in.to);
  const bool goes_by_position =
      !facts.value && !facts.floor && !is_wide && in.rounding != sass::kNearest;
  WriteBits(goes_by_position ? PositionOf(in.b, precision).ToInteger(in.rounding, range, premises_)
                             : AlgebraOf(precision).ToInteger(facts, range),
            is_wide);
  return true;
}

// NaNs and subnormals are left to the facts, since their bits depend on more than arithmetic.
bool Floats::Apply(const std::vector<Operand>& operands, Precision from, Precision to,
                   const OnValues& on_values, const OnFacts& on_facts) {
  std::vector<Expr> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back(BitsOf(operand, from.is_double));
  const auto on_bits = [&](const std::vector<Int>& bits) -> std::optional<Expr> {
    std::vector<double> values;
    for (size_t i = 0; i < bits.size(); ++i) {
      const double value = values.emplace_back(WithModifiers(from.ValueOf(bits[i]), operands[i]));
      if (std::isnan(value) || from.IsSubnormal(value)) return std::nullopt;
    }
    const std::optional<double> result = on_values(values);
    // The least normal float may have been rounded up from one that the hardware flushes.
    if (!result || std::isnan(*result) || to.IsSubnormal(*result / 2)) return std::nullopt;
    return to.BitsOf(*result);
  };
  if (const std::optional<Expr> bits = ByReciprocal(inputs, on_bits)) {
    WriteBits(*bits, to.is_double);
    return true;
  }
  std::vector<FloatFacts> facts;
  facts.reserve(operands.size());
  for (const Operand& operand : operands) facts.push_back(FactsOf(operand, from));
  WriteFacts(on_facts(facts), to);
  return true;
}

Expr Floats::BitsOf(const Operand& operand, bool is_double) {
  Expr low = thread_.Read(operand);
  if (!is_double) return low;
  // An f64 immediate is its high word.
  if (operand.kind == Operand::Kind::kImmediate) return low * Int::Pow2(32);
  return Wrapped(low, 32) + thread_.Read(operand, 1) * Int::Pow2(32);
}

void Floats::WriteBits(const Expr& bits, bool is_double) {
  const Operand& result = thread_.instruction().d;
  thread_.Write(result, 0, bits);
  if (is_double) thread_.Write(result, 1, bits / Int::Pow2(32));
}

Expr Floats::WriteFacts(const FloatFacts& facts, Precision precision) {
  const auto opaque = OpaqueFunctions();
  Expr bits = opaque({0, UINT32_MAX});
  if (precision.is_double) bits = bits + opaque({0, UINT32_MAX}) * Int::Pow2(32);
  WriteBits(bits, precision.is_double);
  const bool says_nothing = facts.may_be_nan && facts.least == -INFINITY && facts.most == INFINITY;
  if (!says_nothing) facts_[precision.is_double].emplace(bits, facts.Flushed(precision));
  return bits;
}

FloatFacts Floats::FactsOf(const Operand& operand, Precision precision) {
  FloatFacts facts =
      FactsOfBits(BitsOf(operand, precision.is_double), precision).Flushed(precision);
  if (operand.absolute) facts = facts.Absolute();
  return operand.negated ? facts.Negated() : facts;
}

FloatFacts Floats::FactsOfBits(const Expr& bits, Precision precision, int depth) const {
  if (bits.IsConstant()) return FloatFacts::OfConstant(precision.ValueOf(bits.constant()));
  const auto& listed = facts_[precision.is_double];
  if (const auto found = listed.find(bits); found != listed.end()) return found->second;
  if (const auto found = listed.find(bits - 2);
      found != listed.end() && found->second.reciprocal_of) {
    // The bounds of a reciprocal leave room for this.
    const FloatFacts& near = found->second;
    return {near.least, near.most, false, {}, {}, near.reciprocal_of};
  }
  if (const Atom* atom = bits.AsAtom();
      atom != nullptr && atom->kind == Atom::Kind::kSelect && depth < kMostChoicesOfFloats) {
    return FloatAlgebra::OneOf(atom->operands[0],
                               FactsOfBits(atom->operands[1], precision, depth + 1),
                               FactsOfBits(atom->operands[2], precision, depth + 1));
  }
  FloatFacts hull{INFINITY, -INFINITY, false};
  const auto include = [&](const std::vector<Int>& values) {
    hull = FloatAlgebra::OneOf(0, hull, FloatFacts::OfConstant(precision.ValueOf(values[0])));
    return Expr();
  };
  if (ByReciprocal({bits}, include)) return hull;
  // Floats that are not negative are in the order of their bits.
  const auto [least, most] = bits.Range();
  if (least < 0 || most > precision.BitsOf(INFINITY)) return {};
  return {precision.ValueOf(least), precision.ValueOf(most), false};
}

FloatPosition Floats::PositionOf(const Operand& operand, Precision precision) {
  FloatPosition position = PositionOfBits(BitsOf(operand, precision.is_double), precision);
  if (operand.absolute) position.halves = Max(position.halves, -position.halves);
  if (operand.negated) position.halves = -position.halves;
  return position;
}

FloatPosition Floats::PositionOfBits(const Expr& bits, Precision precision, int depth) {
  if (const Atom* atom = bits.AsAtom();
      atom != nullptr && atom->kind == Atom::Kind::kSelect && depth < kMostChoicesOfFloats) {
    const FloatPosition a = PositionOfBits(atom->operands[1], precision, depth + 1);
    const FloatPosition b = PositionOfBits(atom->operands[2], precision, depth + 1);
    return {Select(atom->operands[0], a.halves, b.halves),
            Select(atom->operands[0], a.is_nan, b.is_nan)};
  }
  auto& positions =
      positions_[precision.is_double][thread_.instruction().flush != sass::kKeepSubnormals];
  if (const auto found = positions.find(bits); found != positions.end()) return found->second;
  const FloatPosition position =
      FloatPosition::Of(FactsOfBits(bits, precision).Flushed(precision), [&](Interval range) {
        return thread_.recorder().opaque.Make(range, SharedBy::kAll, {bits});
      });
  return positions.emplace(bits, position).first->second;
}

std::function<Expr(Interval)> Floats::OpaqueFunctions() {
  std::vector<Expr> inputs;
  for (const sass::RegisterUse& use : sass::UsesOf(thread_.instruction())) {
    if (!use.IsWrite()) inputs.push_back(thread_.Read({use.id.file, use.id.number}));
  }
  return [&opaque = thread_.recorder().opaque, inputs](Interval range) {
    return opaque.Make(range, SharedBy::kBlock, inputs);
  };
}

std::optional<Expr> Floats::ByReciprocal(
    const std::vector<Expr>& inputs,
    const std::function<std::optional<Expr>(const std::vector<Int>&)>& of) const {
  std::set<Variable> picks;
  for (const Expr& input : inputs) picks.merge(input.Variables());
  if (picks.size() > kMostReciprocals ||
      !std::ranges::all_of(picks, [&](auto& pick) { return reciprocals_.contains(pick); })) {
    return std::nullopt;
  }
  if (picks.empty()) {
    std::vector<Int> values;
    values.reserve(inputs.size());
    for (const Expr& input : inputs) values.push_back(input.Evaluate());
    return of(values);
  }
  std::optional<Expr> result;
  for (const int pick : {-1, 0, 1}) {
    std::vector<Expr> picked = inputs;
    for (Expr& input : picked) input = input.Substitute({{*picks.begin(), pick}});
    const std::optional<Expr> value = ByReciprocal(picked, of);
    if (!value) return std::nullopt;
    result = result ? Select(Equal(*picks.begin(), pick), *value, *result) : *value;
  }
  return result;
}

}  // namespace doorbell::verify
