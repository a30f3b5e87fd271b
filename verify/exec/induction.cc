#include "verify/exec/induction.h"

#include <algorithm>
#include <utility>

#include "encoder/sass/instruction.h"
#include "verify/exec/cycles.h"
#include "verify/exec/steps.h"
#include "verify/solve/atoms.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

constexpr int64_t kWord = int64_t{1} << 32;
constexpr int64_t kOddPeriodLimit = 1 << 24;

bool IsWord(const RegisterId& id) {
  return !IsClock(id) && !sass::Operand{id.file, 0}.IsPredicate();
}

Expr Simplest(const RegisterId& id, const Expr& value) {
  return IsWord(id) ? Reduced(value, 32) : value;
}

// The trial took each variable to lie in its range, so what replaces one must be wrapped.
Expr Exact(const RegisterId& id, const Expr& value) {
  return IsWord(id) ? Wrapped(value, 32) : value;
}

}  // namespace

Induction::Induction(State entry, const std::set<RegisterId>& changed, OpaqueValues& opaque,
                     const Trace& trace)
    : entry_(std::move(entry)), opaque_(opaque), trace_(trace) {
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

State Induction::Informed(Int most) {
  State state = Generic();
  trip_of_trial_ = opaque_.Make({0, most}, SharedBy::kBlock);
  for (const auto& [id, form] : forms_) state.registers[id] = Simplest(id, form(*trip_of_trial_));
  return state;
}

void Induction::Relearn(const State& after) {
  for (auto& [id, value] : after_) {
    const auto found = after.registers.find(id);
    if (!forms_.contains(id) && found != after.registers.end()) value = found->second;
  }
}

Expr Induction::First(const RegisterId& id) const { return Exact(id, entry_.registers.at(id)); }

std::set<Variable> Induction::Changing(const Expr& expr) const {
  std::set<Variable> changing = opaque_.MadeSince(made_before_, expr);
  // Each trip loads the same from one place in memory that does not change.
  std::erase_if(changing, [&](const Variable& variable) {
    const std::optional<OpaqueValue::Cell>& cell = trace_.opaque.at(variable).cell;
    return cell && Changing(cell->offset).empty();
  });
  return changing;
}

void Induction::Learn(const State& after, const Entrants& entrants) {
  for (const auto& [id, variable] : variables_) {
    const auto found = after.registers.find(id);
    after_[id] = found != after.registers.end() ? found->second : Expr(opaque_.For(id));
  }
  LearnSteady();
  LearnEven();
  LearnSums();
  LearnDerived();
  if (HasAllForms()) return;
  LearnCycles(entrants);
  LearnDerived();
  gains_by_unrolling_ |= LosesKnownValue();
}

// Finds the most registers that keep their first values for as long as all of them do.
void Induction::LearnSteady() {
  Substitution steady;
  for (const auto& [id, variable] : variables_) {
    const Expr step = Simplest(id, after_[id] - variable);
    if (step.Is(0) || !step.IsConstant()) steady[variable] = First(id);
  }
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (const auto& [id, variable] : variables_) {
      if (steady.contains(variable) &&
          !Simplest(id, after_[id].Substitute(steady) - First(id)).Is(0)) {
        steady.erase(variable);
        has_shrunk = true;
      }
    }
  }
  for (const auto& [id, variable] : variables_) {
    after_[id] = after_[id].Substitute(steady);
    if (!steady.contains(variable)) continue;
    if (!IsClock(id)) steady_.insert(id);
    forms_[id] = [first = entry_.registers.at(id)](const Expr&) { return first; };
  }
}

void Induction::LearnEven() {
  for (const auto& [id, variable] : variables_) {
    if (forms_.contains(id) || sass::Operand{id.file, 0}.IsPredicate()) continue;
    const Expr step = Simplest(id, StepOf(variable, after_[id]));
    if (!Changing(step).empty()) continue;
    forms_[id] = [first = entry_.registers.at(id), step](const Expr& trip) {
      return first + trip * step;
    };
  }
  for (const auto& [id, variable] : variables_) {
    const std::optional<Pair> pair = forms_.contains(id) ? std::nullopt : PairWith(id);
    if (!pair || !Changing(pair->step).empty()) continue;
    forms_[pair->low] = [=](const Expr& trip) { return pair->first + trip * pair->step; };
    forms_[id] = [=](const Expr& trip) { return (pair->first + trip * pair->step) / kWord; };
    has_wide_form_ = true;
  }
}

std::optional<Induction::Pair> Induction::PairWith(const RegisterId& high) const {
  if (!IsWord(high)) return std::nullopt;
  const std::set<Variable> mentioned = after_.at(high).Variables();
  for (const auto& [low, variable] : variables_) {
    if (low == high || !IsWord(low) || !mentioned.contains(variable)) continue;
    const std::optional<Expr> step =
        StepOfPair(variable, variables_.at(high), after_.at(low), after_.at(high));
    if (step) return Pair{low, First(low) + entry_.registers.at(high) * kWord, *step};
  }
  return std::nullopt;
}

// A step that itself grows evenly, as the start of a row in a packed triangle does.
void Induction::LearnSums() {
  std::map<RegisterId, Form> sums;
  const Variable some_trip("some trip", {0, 2 * kWord});
  for (const auto& [id, variable] : variables_) {
    if (forms_.contains(id) || !IsWord(id)) continue;
    const Expr step = Reduced(after_[id] - variable, 32);
    Expr rest = step;
    for (const Variable& input : Changing(step)) rest = rest - input * step.CoefficientOf(input);
    if (!HasForms(step) || !Changing(rest).empty()) continue;
    const Expr in_trip = Reduced(In(step, some_trip), 32);
    const Int growth = in_trip.CoefficientOf(some_trip);
    const Expr at_first = in_trip - some_trip * growth;
    if (at_first.Variables().contains(some_trip)) continue;
    sums[id] = [first = entry_.registers.at(id), at_first, growth](const Expr& trip) {
      const Expr k = Wrapped(trip, 33);  // The sum repeats after so many.
      return first + k * at_first + k * (k - 1) / 2 * growth;
    };
    gains_by_unrolling_ = true;
  }
  forms_.merge(sums);
}

void Induction::LearnCycles(const Entrants& entrants) {
  Recurrences recurrences;
  for (const auto& [id, variable] : variables_) {
    if (!forms_.contains(id) && !IsClock(id)) {
      recurrences[variable] = {First(id), Exact(id, after_[id])};
    }
  }
  // Only registers that rest on nothing but each other can be worked out trip by trip.
  const auto rests_on_others = [&](const auto& entry) {
    return std::ranges::any_of(Changing(entry.second.after),
                               [&](const Variable& input) { return !recurrences.contains(input); });
  };
  while (std::erase_if(recurrences, rests_on_others) > 0) continue;
  for (const auto& [id, variable] : variables_) {
    const auto found = recurrences.find(variable);
    if (found == recurrences.end()) continue;
    if (const auto cycle = CycleOf(variable, recurrences); cycle && AddPeriod(cycle->size())) {
      forms_[id] = [cycle](const Expr& trip) { return ValueInCycle(*cycle, trip); };
    } else if (IsWord(id) && Changing(found->second.after) == std::set{variable}) {
      const std::optional<Ring> ring = RingOf(variable, found->second, entrants);
      if (!ring || !AddPeriod(ring->size)) continue;
      forms_[id] = [ring, first = First(id)](const Expr& trip) {
        return (first + trip * ring->step) % ring->size;
      };
    }
    gains_by_unrolling_ |= forms_.contains(id);
  }
}

bool Induction::AddPeriod(Int trips) {
  while (trips % 2 == 0) trips = trips / 2;
  const Int longer = odd_period_ * trips / Gcd(odd_period_, trips);
  if (longer > kOddPeriodLimit) return false;
  odd_period_ = longer;
  return true;
}

// A register also has a form if it is computed from the previous trip's registers that have one.
void Induction::LearnDerived() {
  for (bool learnt = true; std::exchange(learnt, false);) {
    for (const auto& [id, value] : after_) {
      if (forms_.contains(id) || !HasForms(value)) continue;
      const Expr first = entry_.registers.at(id);
      const bool fits_first = Simplest(id, In(value, -1) - first).Is(0);
      forms_[id] = [this, first, fits_first, value = value](const Expr& trip) {
        return fits_first ? In(value, trip - 1)
                          : Select(Equal(trip, 0), first, In(value, trip - 1));
      };
      learnt = true;
    }
  }
}

// Whether a register is lost although nothing opaque goes into it.
bool Induction::LosesKnownValue() const {
  Substitution at_first;
  for (const auto& [id, variable] : variables_) at_first[variable] = entry_.registers.at(id);
  const auto is_known = [&](const Variable& variable) {
    return opaque_.IsKnown(Expr(variable).Substitute(at_first));
  };
  return std::ranges::any_of(after_, [&](const auto& held) {
    return !forms_.contains(held.first) && is_known(variables_.at(held.first)) &&
           std::ranges::all_of(held.second.Variables(), is_known);
  });
}

std::vector<Induction::Lost> Induction::LostValues(const Expr& repeats) const {
  std::vector<Lost> lost;
  std::set<RegisterId> paired;
  for (const auto& [id, after] : after_) {
    const std::optional<Pair> pair = forms_.contains(id) ? std::nullopt : PairWith(id);
    if (!pair || forms_.contains(pair->low) || paired.contains(pair->low) || paired.contains(id)) {
      continue;
    }
    const Expr before = variables_.at(pair->low) + Expr(variables_.at(id)) * kWord;
    lost.push_back({pair->low, id, pair->first, before, before + pair->step});
    paired.insert({pair->low, id});
  }
  for (const auto& [id, after] : after_) {
    if (forms_.contains(id) || !IsWord(id) || paired.contains(id)) continue;
    lost.push_back({id, std::nullopt, entry_.registers.at(id), variables_.at(id), after});
  }
  OpenTestsOfData(lost, repeats);
  return lost;
}

// Which of two loaded words is the greater says nothing of an index, and may be costly to ask.
void Induction::OpenTestsOfData(std::vector<Lost>& lost, const Expr& repeats) const {
  const std::vector<AtomPtr> kept = repeats.Atoms();
  std::map<AtomPtr, Expr> opened;
  for (Lost& value : lost) {
    std::set<Variable> own = IngredientsOf(value.after);
    for (const auto& [id, variable] : variables_) own.insert(variable);
    const auto is_raw = [&](const Variable& input) {
      return !own.contains(input) && input != trip_of_trial_ &&
             input.range().most - input.range().least >= UINT32_MAX;
    };
    value.after = ReplaceAtoms(value.after, [&](const AtomPtr& atom) -> std::optional<Expr> {
      const bool is_test =
          atom->kind == Atom::Kind::kIsNegative || atom->kind == Atom::Kind::kIsZero;
      if (!is_test || std::ranges::count(kept, atom) > 0 ||
          std::ranges::none_of(Changing(atom->operands[0]), is_raw)) {
        return std::nullopt;
      }
      const auto [known, is_new] = opened.try_emplace(atom);
      if (is_new) known->second = opaque_.Make({0, 1});
      return known->second;
    });
  }
}

bool Induction::HasForms(const Expr& expr) const {
  std::set<Variable> open = Changing(expr);
  for (const auto& [id, form] : forms_) open.erase(variables_.at(id));
  if (trip_of_trial_) open.erase(*trip_of_trial_);
  return open.empty();
}

State Induction::At(const Expr& trip) const {
  State state = entry_;
  for (const auto& [id, variable] : variables_) {
    const auto form = forms_.find(id);
    state.registers[id] = Simplest(id, form != forms_.end() ? form->second(trip) : opaque_.For(id));
  }
  return state;
}

Expr Induction::In(const Expr& expr, const Expr& trip) const {
  const std::set<Variable> mentioned = expr.Variables();
  Substitution values;
  if (trip_of_trial_) values[*trip_of_trial_] = trip;
  for (const auto& [id, form] : forms_) {
    if (mentioned.contains(variables_.at(id))) values[variables_.at(id)] = Exact(id, form(trip));
  }
  return expr.Substitute(values);
}

}  // namespace doorbell::verify
