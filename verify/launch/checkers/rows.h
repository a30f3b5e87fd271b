// The distance between two accesses, as `length * count + rest`. For a matrix of 5,000 columns that
// may be 20000 * (r - r') + 4 * (c - c').
#pragma once

#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/ledger/proof.h"
#include "verify/trace/launch_inputs.h"

namespace doorbell::verify {

struct Rows {
  Int length;
  Expr count;
  Expr rest;  // Its constant is at most half a row.
};

// A row's length is guessed to be any coefficient that is not just the next bit of an index.
std::vector<Rows> InRows(const Expr& distance);

// Whether no whole number of rows brings the distance into `overlap`.
bool FallsBetweenRows(const Rows& rows, Interval overlap);

// `race`, with cases that hold always and only steer the solver. By itself Z3 tries the values of r
// and r' in turn, though it would see at once that neither r - r' > 1 nor r - r' < -1 can be. Under
// a grid that follows counters it may stall without them. Elsewhere they are added only where they
// settle a query that a quick try does not.
Expr SteeredByRows(const Expr& race, const std::vector<Rows>& ways, const LaunchInputs& launch,
                   const Proof& proof);

}  // namespace doorbell::verify
