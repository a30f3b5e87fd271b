// The bytes that launches really touch in a buffer, for when their slices say too little. In
//
//     produce<<<cdiv(n, 256), 256>>>(y, n)
//     consume<<<4, 256>>>(total, y, n)
//
// both are given all of `y`, but the second reads only the n elements that the first has written.
// Offsets here are within the buffer.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/ledger/instance.h"
#include "verify/plan/buffer_uses.h"
#include "verify/plan/plan_launches.h"
#include "verify/solve/pattern.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

class ExactUses {
 public:
  ExactUses(const std::vector<Instance>& instances, PlanLaunches& launches, Solver& solver)
      : instances_(instances), launches_(launches), solver_(solver) {}

  // At least what the launch reads from before it. Nothing if only its slice can say.
  std::optional<std::vector<Pattern>> Reads(const Use& read);
  // What the launch is sure to have written by `moment`.
  std::vector<Pattern> SureWrites(const Use& write, const PlanMoment& moment);
  // Without Z3: whether no thread of the launch stores to `byte` wherever `when` is true. `values`
  // give the params.
  bool LeavesAlone(const Use& write, const Expr& when, Int byte, const Assignment& values);

 private:
  const Expr& StartOf(const Use& use) const {
    return instances_[use.ordinal].arguments[use.argument].value;
  }

  const std::vector<Instance>& instances_;
  PlanLaunches& launches_;
  Solver& solver_;
};

}  // namespace doorbell::verify
