// The one thread that acts for its block, and what the others learn from it. In
//
//     if (threadIdx.x == 0) is_last = atomicAdd(done, 1) == gridDim.x - 1;
//     __syncthreads();
//     if (is_last) ...
//
// thread 0 leads. The trace has one opaque value for its ticket, and another for each thread's load
// of `is_last`. Here the ticket becomes a variable of the whole block, and the load becomes the
// test of that variable.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Whose event is meant: that of the block's thread with these digits, or else the thread's own.
using Actor = std::optional<Substitution>;

class Leaders {
 public:
  // The trace must have all values.
  Leaders(const TracedLaunch& launch, Solver& solver);

  // The only thread of any block that makes `access`, if there is just one.
  Actor LeaderOf(const Access& access) const { return OnlyThreadWith(access.guard); }
  // `expr`, as `actor` works it out.
  Expr In(const Actor& actor, const Expr& expr) const;
  // Whether the thread is `actor`.
  static Expr Is(const Actor& actor);
  // Whether it is quick to show. Both must have come from In.
  bool Implies(const Expr& premise, const Expr& conclusion) const;
  // Whether In has put a variable in `expr` for what another thread has. SecondThread does not
  // rename those.
  bool HasStandIn(const Expr& expr) const;
  bool IsKnown(const Expr& expr) const { return trace_.IsKnown(expr) && !HasStandIn(expr); }

  const TracedLaunch& launch() const { return launch_; }
  Solver& solver() const { return solver_; }

 private:
  Actor OnlyThreadWith(const Expr& condition) const;
  // A variable for what another thread has as `value`.
  Variable StandIn(const Variable& value, const std::string& whose) const;
  void RelayThroughShared(const Access& load, const Variable& result);

  const TracedLaunch& launch_;
  const Trace& trace_;
  Solver& solver_;
  Substitution relayed_;  // Opaque values that are the same throughout a block.
  mutable std::set<Variable> stand_ins_;
};

}  // namespace doorbell::verify
