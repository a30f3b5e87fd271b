#include "verify/exec/division.h"

#include <algorithm>
#include <utility>

#include "base/int.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Op;

// Added to a float's bits, it multiplies by 2^32 and takes off two units in the last place.
constexpr int64_t kScaleAndLower = 0x0ffffffe;

bool IsSameWord(const Expr& a, const Expr& b) { return Reduced(a - b, 32).Is(0); }

// The factors of its terms, and the conditions of those that are choices.
std::vector<AtomPtr> TopAtoms(const Expr& value) {
  std::vector<AtomPtr> atoms;
  for (const Term& term : value.terms()) {
    for (const AtomPtr& factor : term.factors) {
      atoms.push_back(factor);
      if (factor->kind != Atom::Kind::kSelect) continue;
      for (const Term& test : factor->operands[0].terms()) atoms.push_back(test.factors[0]);
    }
  }
  return atoms;
}

}  // namespace

std::optional<Expr> Division::Convert(const sass::Instruction& in, const Expr& source) {
  if (in.b.negated || in.b.absolute || in.b.part != 0) return std::nullopt;
  if (in.op == Op::kI2f && in.to == sass::kF32 && in.rounding == sass::kUp &&
      sass::BytesOfInteger(in.from) == 4) {
    const Expr divisor = premises_.Unsigned(source, 32);
    // A signed division takes |d|. If that is 2^31 it is read as negative, and then m and e are 0,
    // which is still close enough.
    if (in.from == sass::kSigned32 && !premises_.Imply(LessEqual(divisor, Int::Pow2(31)))) {
      return std::nullopt;
    }
    return Advance({.divisor = divisor}, Stage::kFloat);
  }
  if (in.op == Op::kMufu && in.mufu == sass::kRcp && in.from == 0 && in.to == 0) {
    if (const Step* step = StepOf(source, Stage::kFloat)) return Advance(*step, Stage::kReciprocal);
  }
  if (in.op == Op::kF2i && in.from == sass::kF32 && in.to == sass::kUnsigned32 &&
      in.rounding == sass::kTowardZero) {
    if (const Step* step = StepOf(source - kScaleAndLower, Stage::kReciprocal)) {
      return Advance(*step, Stage::kSeed);
    }
  }
  return std::nullopt;
}

std::optional<Expr> Division::HighProduct(const Expr& a, const Expr& b) {
  for (const auto& [factor, other] : {std::pair(a, b), {b, a}}) {
    if (const Step* step = StepOf(factor, Stage::kSeed);
        step != nullptr && IsSameWord(other, -factor * step->divisor)) {
      return Advance(*step, Stage::kMultiplier) - factor;
    }
    if (const Step* step = StepOf(factor, Stage::kMultiplier)) {
      return Advance({.divisor = step->divisor, .dividend = premises_.Unsigned(other, 32)},
                     Stage::kEstimate);
    }
  }
  return std::nullopt;
}

std::optional<Expr> Division::IsAtLeast(const Expr& a, const Expr& b) {
  const Step* corrected = StepIn(a, Stage::kCorrected);
  const Step* step = corrected != nullptr ? corrected : StepIn(a, Stage::kEstimate);
  if (step == nullptr || !IsSameWord(b, step->divisor)) return std::nullopt;
  const Expr left = step->dividend - step->divisor * step->parts[0];
  if (corrected == nullptr) {
    if (!IsSameWord(a, left)) return std::nullopt;
    return Advance(*step, Stage::kCorrected);
  }
  for (const int p : {0, 1}) {
    if (!IsSameWord(a.Substitute({{step->parts[1], p}}), left - step->divisor * p)) {
      return std::nullopt;
    }
  }
  return Advance(*step, Stage::kExact);
}

bool Division::IsUnderway(const Expr& value) const {
  return !steps_.empty() && std::ranges::any_of(TopAtoms(value), [&](const AtomPtr& atom) {
    return steps_.contains(Variable(atom));
  });
}

std::optional<Expr> Division::Finished(const Expr& value) const {
  const Step* step = StepIn(value, Stage::kExact);
  if (step == nullptr) return std::nullopt;
  const Expr& x = step->dividend;
  const Expr& d = step->divisor;
  const auto where = [&](const Expr& e, int p, int second_p) {
    const std::vector<Variable>& parts = step->parts;
    return Reduced(value.Substitute({{parts[0], e}, {parts[1], p}, {parts[2], second_p}}), 32);
  };
  const Expr if_zero = where(0, 1, 1);
  if (d.Is(0)) return if_zero;
  const Expr quotient = x / d;
  const Expr finished = where(quotient, 0, 0);
  // p' is never true without p.
  if (!IsSameWord(finished, where(quotient - 1, 1, 0)) ||
      !IsSameWord(finished, where(quotient - 2, 1, 1))) {
    return std::nullopt;
  }
  // The machine's x % 0 is x too.
  if (IsSameWord(finished, x - d * quotient)) return x - d * quotient;
  return premises_.Imply(Less(0, d)) ? finished : Select(Equal(d, 0), if_zero, finished);
}

Variable Division::Advance(Step step, Stage stage) {
  // The steps up to the multiplier are functions of the divisor. Where only some paths work it out
  // again, it must keep its name to outlast their meeting. 2^31 may be read with either sign.
  if (stage < Stage::kEstimate && step.divisor.IsConstant() &&
      step.divisor.constant() < Int::Pow2(31)) {
    for (const auto& [result, made] : steps_) {
      if (made.stage == stage && made.divisor == step.divisor) return result;
    }
  }
  const Int most = stage > Stage::kEstimate ? 1 : UINT32_MAX;
  Variable result = opaque_.Make({0, most}, SharedBy::kAll, {step.divisor, step.dividend});
  step.stage = stage;
  if (stage >= Stage::kEstimate) step.parts.push_back(result);
  steps_.emplace(result, std::move(step));
  return result;
}

const Division::Step* Division::StepOf(const Expr& value, Stage stage) const {
  return value.AsAtom() != nullptr && value.AsAtom()->kind == Atom::Kind::kVariable
             ? StepIn(value, stage)
             : nullptr;
}

const Division::Step* Division::StepIn(const Expr& value, Stage stage) const {
  if (steps_.empty()) return nullptr;
  for (const AtomPtr& atom : TopAtoms(value)) {
    const auto found = steps_.find(Variable(atom));
    if (found != steps_.end() && found->second.stage == stage) return &found->second;
  }
  return nullptr;
}

}  // namespace doorbell::verify
