#include "verify/exec/merge.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"

namespace doorbell::verify {
namespace {

// Whether `condition` says that a count is 0, and `other` exceeds `value` by a multiple of it. A
// loop that is skipped then leaves what it would have after no trips.
bool IsSameAtZero(const Expr& condition, const Expr& value, const Expr& other) {
  const Atom* test = condition.AsAtom();
  // The two halves of a pointer must make the same choice, or they would not rejoin.
  if (test == nullptr || test->kind != Atom::Kind::kIsZero ||
      other.Range().most - other.Range().least >= UINT32_MAX) {
    return false;
  }
  const Expr& count = test->operands[0];
  const Expr excess = other - value;
  return excess.terms().size() == count.terms().size() &&
         excess * count.terms()[0].coefficient == count * excess.terms()[0].coefficient;
}

// What both sides have in common stays outside the choice, where strides can still be seen.
Expr Chosen(const Expr& condition, const Expr& a, const Expr& b) {
  if (IsSameAtZero(condition, a, b)) return b;
  if (IsSameAtZero(Not(condition), b, a)) return a;
  std::vector<Term> common;
  std::ranges::copy_if(a.terms(), std::back_inserter(common),
                       [&](const Term& term) { return std::ranges::count(b.terms(), term) > 0; });
  const Expr shared(0, std::move(common));
  Expr split = shared + Select(condition, a - shared, b - shared);
  // One side has only gone further, as by the trips of a loop that the other skips.
  if ((a == shared || b == shared) && !shared.IsConstant() && (a - b).CommonDivisor() > 1) {
    return split;
  }
  const Expr whole = Select(condition, a, b);
  const auto width = [](const Expr& e) { return e.Range().most - e.Range().least; };
  return width(split) <= width(whole) || width(shared) >= Int::Pow2(32) ? split : whole;
}

void MergeSpareWords(State& merged, const State& other, PathConditions& paths) {
  for (auto& [id, words] : merged.spare_words.registers) {
    for (auto& [word, carries] : words) carries = paths.Both(carries, merged.reach);
  }
  for (const auto& [id, words] : other.spare_words.registers) {
    for (const auto& [word, carries] : words) {
      PathConditions::Id& either = merged.spare_words.registers[id][word];
      either = paths.Either(either, paths.Both(carries, other.reach));
    }
  }
}

}  // namespace

State Merge(std::vector<State> states, const RegisterSet& needed, Recorder& recorder) {
  PathConditions& paths = recorder.paths;
  OpaqueValues& opaque = recorder.opaque;
  State merged = std::move(states.back());
  states.pop_back();
  for (; !states.empty(); states.pop_back()) {
    State& other = states.back();
    MergeSpareWords(merged, other, paths);
    merged.reach = paths.Either(merged.reach, other.reach);
    const Expr takes_other = paths.ToExpr(paths.Given(other.reach, merged.reach));
    // A register that either side lacks is undefined there.
    std::erase_if(merged.registers, [&](const auto& entry) {
      return !IsClock(entry.first) && !needed.Has(entry.first);
    });
    for (const auto& [id, value] : other.registers) {
      if (!IsClock(id) && needed.Has(id) && !merged.registers.contains(id)) {
        merged.registers[id] = opaque.For(id);
      }
    }
    for (auto& [id, value] : merged.registers) {
      const auto found = other.registers.find(id);
      const Expr theirs = found != other.registers.end() ? found->second : opaque.For(id);
      if (theirs == value) continue;
      value = sass::Operand{id.file, 0}.IsPredicate() ? Select(takes_other, theirs, value)
                                                      : Chosen(takes_other, theirs, value);
    }
    recorder.convergence.Join(merged.lanes, other.lanes, takes_other);
  }
  return merged;
}

}  // namespace doorbell::verify
