#include "verify/solve/digits.h"

#include "base/int.h"

namespace doorbell::verify {
namespace {

constexpr int kMaxSplits = 64;

// (variable + shift) / divisor
struct Split {
  Variable variable;
  Int shift;
  Int divisor;
};

// The largest divisor goes first, since smaller ones then apply to its remainder.
std::optional<Split> NextSplit(const Expr& condition) {
  std::optional<Split> best;
  for (const AtomPtr& atom : condition.Atoms()) {
    if (atom->kind != Atom::Kind::kQuotient || !atom->operands[1].IsConstant()) continue;
    const Int shift = atom->operands[0].constant();
    const Int divisor = atom->operands[1].constant();
    const Expr unshifted = atom->operands[0] - shift;
    if (unshifted.AsAtom() == nullptr || unshifted.AsAtom()->kind != Atom::Kind::kVariable) {
      continue;
    }
    if (!best || divisor > best->divisor) {
      best = {Variable(unshifted.terms()[0].factors[0]), shift, divisor};
    }
  }
  return best;
}

}  // namespace

DigitForm ToDigitForm(const Expr& condition) {
  DigitForm form{condition};
  for (const Variable& variable : condition.Variables()) form.originals[variable] = variable;
  for (int splits = 0; splits < kMaxSplits; ++splits) {
    const std::optional<Split> split = NextSplit(form.condition);
    if (!split) break;
    const auto [least, most] = split->variable.range();
    const Variable high(
        fmt::format("high digit {}", splits),
        {(least + split->shift) / split->divisor, (most + split->shift) / split->divisor});
    const Variable low(fmt::format("low digit {}", splits), {0, split->divisor - 1});
    const Expr value = Expr(high) * split->divisor + low - split->shift;
    const Substitution replacement = {{split->variable, value}};
    form.condition = All(
        {form.condition.Substitute(replacement), LessEqual(least, value), LessEqual(value, most)});
    for (auto& [variable, original] : form.originals) original = original.Substitute(replacement);
  }
  return form;
}

}  // namespace doorbell::verify
