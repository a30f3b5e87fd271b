// Decides conditions with products of unknowns and quotients by them, through linear ones alone.
// Z3's own arithmetic for these stalls, and hardly counts its work.
#pragma once

#include <functional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

// Whether a condition and its lemmas can all hold.
using LinearSolver = std::function<Answer(const std::vector<Expr>&)>;

// Each round asks whether the condition could hold if its products were anything that the lemmas
// so far allow. If not, it cannot hold. Otherwise the strides are fixed at the values that were
// found, which leaves an exact linear question; and failing that, more lemmas are added.
//
// The caller must evaluate what is found.
Answer DecideNonlinear(const Expr& condition, int rounds, const LinearSolver& solve);

}  // namespace doorbell::verify
