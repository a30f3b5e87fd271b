#include "verify/exec/cycles.h"

#include <algorithm>
#include <set>
#include <utility>

#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

constexpr size_t kCycleLimit = 16;
// A value that has grown by so many atoms is not on its way back.
constexpr size_t kGrowthLimit = 24;
constexpr int64_t kModulusLimit = 1 << 24;
constexpr size_t kModuliLimit = 12;

// `variable`, and the registers that go into it in any number of trips.
Substitution FirstValuesFor(const Variable& variable, const Recurrences& recurrences) {
  Substitution firsts;
  for (std::vector<Variable> pending = {variable}; !pending.empty();) {
    const auto found = recurrences.find(pending.back());
    pending.pop_back();
    if (found == recurrences.end() || !firsts.emplace(found->first, found->second.first).second) {
      continue;
    }
    for (const Variable& input : found->second.after.Variables()) pending.push_back(input);
  }
  return firsts;
}

}  // namespace

std::optional<std::vector<Expr>> CycleOf(const Variable& variable, const Recurrences& recurrences) {
  const Substitution firsts = FirstValuesFor(variable, recurrences);
  size_t atom_limit = kGrowthLimit;
  for (const auto& [member, first] : firsts) atom_limit += first.Atoms().size();
  std::vector<Expr> values;
  for (Substitution now = firsts; values.size() < kCycleLimit;) {
    values.push_back(now.at(variable));
    Substitution next;
    bool is_back = true;
    for (const auto& [member, first] : firsts) {
      const Expr& value = next[member] = recurrences.at(member).after.Substitute(now);
      if (value.Atoms().size() > atom_limit) return std::nullopt;
      is_back = is_back && Reduced(value - first, 32).Is(0);
    }
    if (is_back) return values;
    now = std::move(next);
  }
  return std::nullopt;
}

Expr ValueInCycle(const std::vector<Expr>& values, const Expr& trip) {
  const Expr place = trip % values.size();
  const Expr step = values.back() - values[values.size() > 1 ? values.size() - 2 : 0];
  // The halves of a pointer must make the same choice, or they would not rejoin.
  bool is_even = step.IsConstant() && values[0].Range().most - values[0].Range().least < INT32_MAX;
  for (size_t i = 0; i < values.size(); ++i) is_even = is_even && values[i] == values[0] + step * i;
  if (is_even) return values[0] + step * place;
  Expr value = values.back();
  for (size_t i = values.size() - 1; i-- > 0;) value = Select(Equal(place, i), values[i], value);
  return value;
}

std::optional<Ring> RingOf(const Variable& variable, const Recurrence& recurrence,
                           const Entrants& entrants) {
  const Expr from_zero = recurrence.after.Substitute({{variable, 0}});
  if (!from_zero.IsConstant()) return std::nullopt;
  const Int ahead = from_zero.constant();
  for (const Int size : ModuliIn(recurrence.after)) {
    const Variable place("some place", {0, size - 1});
    // The short way round, so that counting down stays small.
    const Int step = ahead * 2 > size ? ahead - size : ahead;
    if (ahead >= size || recurrence.after.Evaluate({{variable, size - 1}}) != (step - 1) % size) {
      continue;
    }
    const Expr follows =
        Equal(recurrence.after.Substitute({{variable, place}}), (Expr(place) + step) % size);
    if (entrants.AllHave(All({follows, Less(recurrence.first, size)}))) return Ring{step, size};
  }
  return std::nullopt;
}

std::vector<Int> ModuliIn(const Expr& after) {
  std::set<Int> moduli;
  const auto note = [&](Int number) {
    if (number > 1 && number <= kModulusLimit) moduli.insert(number);
  };
  const auto note_multiples = [&](const Expr& sum) {
    for (const Term& term : sum.terms()) {
      if (term.factors[0]->kind != Atom::Kind::kVariable) note(Abs(term.coefficient));
    }
  };
  note_multiples(after);
  for (const AtomPtr& atom : after.Atoms()) {
    if (atom->kind == Atom::Kind::kIsNegative || atom->kind == Atom::Kind::kIsZero) {
      const Int limit = Abs(WrapSigned(atom->operands[0].constant(), 32));
      for (const int beside : {0, 1, 2}) note(limit + beside);
    } else if (atom->kind == Atom::Kind::kSelect) {
      for (const Expr& side : {atom->operands[1], atom->operands[2]}) {
        note_multiples(side);
        note(Abs(side.constant()) + 1);
      }
    }
  }
  std::vector<Int> greatest(moduli.rbegin(), moduli.rend());
  greatest.resize(std::min(greatest.size(), kModuliLimit));
  return greatest;
}

}  // namespace doorbell::verify
