#include "verify/exec/induction.h"

#include <algorithm>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

bool IsWord(const RegisterId& id) {
  return !IsClock(id) && !sass::Operand{id.file, 0}.IsPredicate();
}

Expr Difference(const RegisterId& id, const Expr& a, const Expr& b) {
  return IsWord(id) ? Reduced(a - b, 32) : a - b;
}

}  // namespace

Induction::Induction(State entry, const std::set<RegisterId>& changed, OpaqueValues& opaque)
    : entry_(std::move(entry)), opaque_(opaque) {
  for (const RegisterId& id : changed) {
    if (!entry_.registers.contains(id)) entry_.registers[id] = opaque.For(id);
  }
  made_before_ = opaque.count();
  // Each variable differs by lane only if the register's first value does. Otherwise the trial
  // would part lanes that agree.
  for (const RegisterId& id : changed) {
    variables_.emplace(
        id, opaque.Make(opaque.For(id).range(), SharedBy::kWarp, {entry_.registers[id]}));
  }
}

State Induction::Generic() const {
  State state = entry_;
  for (const auto& [id, variable] : variables_) state.registers[id] = variable;
  return state;
}

// The trial took each variable to lie in its range, so what replaces one must be wrapped.
Expr Induction::Exact(const RegisterId& id, const Expr& value) const {
  return IsWord(id) ? Wrapped(value, 32) : value;
}

void Induction::Learn(const State& state) {
  std::map<RegisterId, Expr> after;
  for (const auto& [id, variable] : variables_) {
    const auto found = state.registers.find(id);
    after[id] = found != state.registers.end() ? found->second : Expr(opaque_.For(id));
  }
  // Registers that the loop writes, but only ever with the value that they held.
  Substitution steady;
  for (const auto& [id, variable] : variables_) {
    const Expr& first = entry_.registers.at(id);
    if (after[id] == variable || Difference(id, after[id], first).Is(0)) {
      steady[variable] = Exact(id, first);
    }
  }
  for (auto& [id, value] : after) value = value.Substitute(steady);
  for (const auto& [id, variable] : variables_) {
    const Expr step = steady.contains(variable) ? 0 : Difference(id, after[id], variable);
    if (IsInvariant(step) && (step.Is(0) || !sass::Operand{id.file, 0}.IsPredicate())) {
      forms_[id] = [first = entry_.registers.at(id), step](const Expr& trip) {
        return first + trip * step;
      };
    }
  }
  for (const auto& [id, variable] : variables_) {
    if (!forms_.contains(id) && IsWord(id)) LearnPair(id, after);
  }
  // A register also has a form if it is computed from the previous trip's registers that have one.
  for (bool learnt = true; std::exchange(learnt, false);) {
    for (const auto& [id, value] : after) {
      if (forms_.contains(id) || !HasForms(value)) continue;
      const Expr first = entry_.registers.at(id);
      const bool fits_first = Difference(id, In(value, -1), first).Is(0);
      forms_[id] = [this, first, fits_first, value = value](const Expr& trip) {
        return fits_first ? In(value, trip - 1)
                          : Select(Equal(trip, 0), first, In(value, trip - 1));
      };
      learnt = true;
    }
  }
  Substitution at_first;
  for (const auto& [id, variable] : variables_) at_first[variable] = entry_.registers.at(id);
  for (const auto& [id, value] : after) {
    loses_known_value_ |= !forms_.contains(id) && opaque_.IsKnown(entry_.registers.at(id)) &&
                          std::ranges::all_of(value.Variables(), [&](const Variable& variable) {
                            return opaque_.IsKnown(Expr(variable).Substitute(at_first));
                          });
  }
}

// Looks for a register whose carry goes into `high`, so that the two step evenly as one 64-bit
// value.
void Induction::LearnPair(const RegisterId& high, const std::map<RegisterId, Expr>& after) {
  const Int word = Int::Pow2(32);
  const std::set<Variable> mentioned = after.at(high).Variables();
  for (const auto& [low, variable] : variables_) {
    if (low == high || !IsWord(low) || !mentioned.contains(variable)) continue;
    const Expr step = Reduced(
        Wrapped(after.at(low), 32) - variable + (after.at(high) - variables_.at(high)) * word, 64);
    if (!IsInvariant(step)) continue;
    const Expr first = Wrapped(entry_.registers.at(low), 32) + entry_.registers.at(high) * word;
    forms_[low] = [=](const Expr& trip) { return first + trip * step; };
    forms_[high] = [=](const Expr& trip) { return (first + trip * step) / word; };
    has_wide_form_ = true;
    return;
  }
}

bool Induction::HasForms(const Expr& expr) const {
  std::set<Variable> open = opaque_.MadeSince(made_before_, expr);
  for (const auto& [id, form] : forms_) open.erase(variables_.at(id));
  return open.empty();
}

State Induction::At(const Expr& trip) const {
  State state = entry_;
  for (const auto& [id, variable] : variables_) {
    const auto form = forms_.find(id);
    const Expr value = form != forms_.end() ? form->second(trip) : Expr(opaque_.For(id));
    state.registers[id] = IsWord(id) ? Reduced(value, 32) : value;
  }
  return state;
}

Expr Induction::In(const Expr& expr, const Expr& trip) const {
  const std::set<Variable> mentioned = expr.Variables();
  Substitution values;
  for (const auto& [id, form] : forms_) {
    if (mentioned.contains(variables_.at(id))) values[variables_.at(id)] = Exact(id, form(trip));
  }
  return expr.Substitute(values);
}

std::vector<Expr> Induction::LastTripGuesses(const Expr& condition) const {
  std::vector<Expr> guesses;
  for (const AtomPtr& atom : condition.Atoms()) {
    if (atom->kind != Atom::Kind::kIsNegative && atom->kind != Atom::Kind::kIsZero) continue;
    const Expr& difference = atom->operands[0];
    if (!HasForms(difference)) continue;
    const Expr at_first = In(difference, 0);
    Expr slope = Reduced(In(difference, 1) - at_first, 64);
    if (!slope.IsConstant()) slope = Reduced(slope, 32);
    if (!slope.IsConstant() || slope.Is(0)) continue;
    // A test of the sign flips on reaching 0 from below, or on passing it from above.
    const bool passes = atom->kind == Atom::Kind::kIsNegative && slope.constant() < 0;
    guesses.push_back(Max(passes ? -at_first / slope + 1 : CeilDiv(-at_first, slope), 0));
  }
  guesses.emplace_back(0);
  return guesses;
}

}  // namespace doorbell::verify
