// Cuts a key (see owners.h) in two, as `radix * high + low`.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/digit_sum.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// One sum for each access. `guards`, below, are in the same order.
using Key = std::vector<DigitSum>;

struct KeyHalves {
  Key high;
  Key low;
};

// At the greatest radix for which ranges show that both halves are keys.
std::optional<KeyHalves> SplitByRanges(const Key& key, const std::vector<Expr>& guards);

// At `radix`, if the solver shows that `low` keeps to a window of that width. The radix is one
// term, whose value the two executions must agree on: 40960, or 4 * n for a param n.
std::optional<KeyHalves> SplitBySolver(const Key& key, const Term& radix,
                                       const std::vector<Expr>& guards, Solver& solver);

}  // namespace doorbell::verify
