// How many trips a kernel's loop makes.
//
//     for (i = tid; i < n; i += 256)
//
// goes round if `i + 256 - n < 0`. In trip k that is `(tid + 256 - n) + 256 k < 0`, so the guess is
// that the last trip is the first in which this line has reached 0. The solver confirms that no
// thread goes round in that trip, with the machine's wraps, and the count is exact if all do
// before.
#pragma once

#include <functional>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"
#include "verify/exec/induction.h"
#include "verify/exec/opaque_values.h"

namespace doorbell::verify {

// All of it holds only of the threads that enter the loop.
struct TripCount {
  // For a loop that nothing limits. Trips from 0 to `most` stand for all: any two have
  // twins there, in the same order, in which the registers with forms are the same.
  static TripCount Unbounded(const Induction& induction);
  static TripCount AtMost(const Expr& last, Int most);
  static TripCount Sooner(const TripCount& a, const TripCount& b);

  Expr last;  // The trip in which control leaves. Unless it is exact, control may leave earlier.
  Int most;
  bool is_exact = false;
  bool is_bounded = true;
  // Whether a trip from 0 to `most` is `last` or an earlier one, without the division in `last`.
  std::function<Expr(const Expr& trip)> includes;
};

// `repeats` is the trial's condition for going round.
TripCount CountTrips(const Induction& induction, const Expr& repeats, const Entrants& entrants,
                     const OpaqueValues& opaque);

}  // namespace doorbell::verify
