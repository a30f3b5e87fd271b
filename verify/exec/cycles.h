// Registers that come back to the values that they had, as the stage of a double buffer does.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"

namespace doorbell::verify {

// A register that one trip takes from `variable` to `after`. Both `first` and `after` are wrapped.
struct Recurrence {
  Expr first;
  Expr after;
};
using Recurrences = std::map<Variable, Recurrence>;

// The values of `variable` in each trip of a short cycle, if it and the registers that go into it
// return to their first values. The trips are simply worked out, so nothing is guessed. Any
// variable that is not in `recurrences` must be the same in all trips.
std::optional<std::vector<Expr>> CycleOf(const Variable& variable, const Recurrences& recurrences);
Expr ValueInCycle(const std::vector<Expr>& values, const Expr& trip);

// x = (x + step) % size, however that is written.
struct Ring {
  Int step;
  Int size;
};

// The size is guessed from the numbers in `after`. The solver confirms that the first value lies in
// the ring, and that each value in it is followed by the right one.
std::optional<Ring> RingOf(const Variable& variable, const Recurrence& recurrence,
                           const Entrants& entrants);

// Numbers that `after` may keep its register below: its divisors, and what it compares with.
std::vector<Int> ModuliIn(const Expr& after);

}  // namespace doorbell::verify
