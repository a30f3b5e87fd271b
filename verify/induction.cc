#include "verify/induction.h"

namespace doorbell::verify {

Induction::Induction(const Thread::State& entry, const Thread::State& after_one_trip,
                     const std::set<Thread::RegisterId>& written)
    : entry_(entry), barriers_per_trip_(after_one_trip.phase - entry.phase) {
  for (const Thread::RegisterId& id : written) {
    std::vector<Guess>& guesses = guesses_[id];
    if (id.file != sass::Operand::Kind::kRegister || !entry.registers.contains(id)) continue;
    const Thread::RegisterId low{id.file, id.number - 1};
    if (id.number % 2 == 1 && entry.registers.contains(low)) {
      // It may be the high word of a pointer.
      const auto pair = [&](const Thread::State& state) {
        return Thread::Unsigned(state.registers.at(low)) + state.registers.at(id) * Int::Pow2(32);
      };
      const Expr step = Reduced(pair(after_one_trip) - pair(entry), 64);
      if (step.IsAffine()) guesses.push_back({pair(entry), step, 32});
    }
    const Expr step = Reduced(after_one_trip.registers.at(id) - entry.registers.at(id), 32);
    if (step.IsAffine()) guesses.push_back({entry.registers.at(id), step, 0});
  }
}

Thread::State Induction::StateAt(const Expr& trip, Thread& thread) const {
  Thread::State state = entry_;
  state.phase = entry_.phase + trip * barriers_per_trip_;
  for (const auto& [id, guesses] : guesses_) {
    state.registers[id] = guesses.empty() ? thread.Unconstrained(id) : guesses.back().At(trip);
  }
  return state;
}

bool Induction::GiveUpWrongGuesses(const Expr& trip, const Thread::State& after) {
  bool any_wrong = false;
  for (auto& [id, guesses] : guesses_) {
    if (guesses.empty() ||
        Reduced(after.registers.at(id) - guesses.back().At(trip + 1), 32).Is(0)) {
      continue;
    }
    guesses.pop_back();
    any_wrong = true;
  }
  return any_wrong;
}

bool Induction::KeepsPhase(const Expr& trip, const Thread::State& after) const {
  return after.phase == entry_.phase + (trip + 1) * barriers_per_trip_;
}

std::vector<Expr> LastTripGuesses(const std::optional<Expr>& difference, const Variable& trial) {
  if (!difference) return {};
  const Expr at_first = difference->Substitute({{trial, 0}});
  const Expr slope = difference->Substitute({{trial, 1}}) - at_first;
  if (!slope.IsConstant() || slope.Is(0)) return {0};
  return {Max(CeilDiv(-at_first, slope), 0), Max(-at_first / slope + 1, 0)};
}

}  // namespace doorbell::verify
