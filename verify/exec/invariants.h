// Bounds on the values that a loop changes, and that have no closed form.
//
//     for (i = 0; i < 100; ++i) if (x[i] > 0) y[count++] = i;
//
// Of all the guesses at `count`, those that fail before the loop are dropped. Then any that the
// trial can break, from a state in which all hold, is dropped, until none can be broken. The rest
// hold in every trip by induction: here, 0 <= count <= trip.
//
// The trace has no place for such a fact, so the value carries it: `count` is min(v, trip), where v
// is opaque in 0..99. That covers the true value, since clamping leaves it as it is.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"
#include "verify/exec/induction.h"
#include "verify/exec/lost_bounds.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/state.h"
#include "verify/exec/trip_count.h"

namespace doorbell::verify {

class Invariants {
 public:
  // Makes the opaque part of a lost value, in a range.
  using MakeOpaque = std::function<Variable(const Induction::Lost&, Interval)>;

  Invariants() = default;
  // `repeats` is the trial's condition for going round. A value that moves towards a bound limits
  // the trips, so `count` may become tighter.
  Invariants(const Induction& induction, const Expr& repeats, const Entrants& entrants,
             TripCount& count);

  bool empty() const { return shadows_.empty(); }
  // The registers that anything is known of, at the top of `trip`. A bound is left out if fewer
  // threads agree on it than on the opaque part.
  std::map<RegisterId, Expr> At(const Expr& trip, const MakeOpaque& make,
                                const OpaqueValues& opaque) const;

 private:
  std::optional<Variable> trip_;  // What the bounds call the trip.
  std::vector<Shadow> shadows_;
};

}  // namespace doorbell::verify
