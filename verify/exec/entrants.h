// Questions about the threads that enter a loop.
//
// Most guesses about a loop are wrong, and a few fixed samples of the variables show that without
// Z3. A sample only ever says that something is possible, so no proof rests on one.
#pragma once

#include <utility>
#include <vector>

#include "base/element_type.h"
#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/banks.h"
#include "verify/solve/bisect.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

class Entrants {
 public:
  // With no solver, as in a replay, only what is plainly false is ruled out.
  Entrants(Expr entered, const Banks& banks, Solver* solver)
      : entered_(std::move(entered)), banks_(banks), solver_(solver) {}

  // Values for which a thread enters the loop and `condition` is true.
  Answer Find(const Expr& condition) const;
  bool RuleOut(const Expr& condition) const;
  bool AllHave(const Expr& condition) const { return RuleOut(Not(condition)); }
  // Holds `value` in all of them. It is mostly one number if they agree, and not far too high.
  Interval RangeOf(const Expr& value) const;
  // The values that the samples give it. This is only a guess.
  std::vector<Int> Samples(const Expr& value) const;
  // The loop may step one pointer until it comes to another.
  Expr Related(const Expr& value) const { return banks_.Related(value); }

 private:
  Expr entered_;
  const Banks& banks_;
  Solver* solver_;
};

}  // namespace doorbell::verify
