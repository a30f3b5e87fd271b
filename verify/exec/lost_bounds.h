// Guesses at the bounds of a value that a loop changes, and that has no closed form.
//
//     lo = 0; hi = n;
//     while (lo < hi) { mid = (lo + hi) / 2; if (a[mid] < key) lo = mid + 1; else hi = mid; }
//
// Among the guesses for `hi` are the floors 1 and `lo + 1`, and the ceiling `n`. Most are wrong,
// and nothing here need be right: Invariants keeps those that hold.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"
#include "verify/exec/induction.h"

namespace doorbell::verify {

// An integer that follows a lost value from trip to trip: `base` plus it is congruent to the value.
struct Shadow {
  // A floor, or a ceiling. It may mention the trip, and the names of earlier shadows.
  struct Limit {
    bool is_floor;
    Expr value;
    // It is what a test lets through, so the first trip, which has passed none, may lie beyond it.
    bool spares_first = false;

    // Not negative where `x` keeps to it.
    Expr Slack(const Expr& x) const { return is_floor ? x - value : value - x; }
  };

  int bits() const { return lost.high ? 64 : 32; }
  // `word` as signed or as unsigned, whichever suits the first value.
  Expr Read(const Expr& word) const;

  Induction::Lost lost;
  Variable name;
  Expr base;
  Expr first;
  bool is_signed = true;
  // If a trip adds a modest amount, that amount, from the trial. The shadow then never wraps.
  // Otherwise it is Read() of the register.
  std::optional<Expr> step;
  Int stride = 1;  // It differs from `first` by a multiple of this.
  std::vector<Limit> bounds;
};

// For the lost values that anything may be known of. `repeats` is the trial's condition for going
// round, and `trip` is what the bounds call the trip.
std::vector<Shadow> GuessBounds(const Induction& induction, const Expr& repeats,
                                const Variable& trip, const Entrants& entrants);

}  // namespace doorbell::verify
