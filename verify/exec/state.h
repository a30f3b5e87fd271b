// What a thread holds at one place in its code, over all the paths that lead there.
#pragma once

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/spare_words.h"
#include "program/expr/expr.h"
#include "verify/exec/convergence.h"
#include "verify/exec/path_conditions.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

using sass::RegisterId;

// A clock's counters are held as if they were registers, so that branches and loops treat them
// alike. Unlike a register, a counter does not wrap.
RegisterId IdOf(const Counter& counter);
Counter CounterOf(const RegisterId& id);
constexpr bool IsClock(const RegisterId& id) { return id.file == sass::Operand::Kind::kNone; }

struct State {
  // At the kernel's entry. `counters` are all that its code can move.
  explicit State(const std::vector<Counter>& counters);

  Clock clock() const;

  // Each an exact integer that is congruent to the register's 32 bits; for a predicate, 1 or 0.
  std::map<RegisterId, Expr> registers;
  PathConditions::Id reach = PathConditions::kAlways;  // From the top of the innermost loop.
  Convergence::Lanes lanes;
  sass::Carried<PathConditions::Id> spare_words;  // Each by its place among the trace's events.
};

}  // namespace doorbell::verify
