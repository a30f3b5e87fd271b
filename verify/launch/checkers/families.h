// Rules out many pairs of accesses at once. Unrolling makes *families* of accesses, which differ
// only in a constant of the offset and in the guard:
//
//     y[i], y[i + 32], y[i + 64]      is      y[i + 32 j] for some j in 0..2
//
// All the pairs between two families are one question, first for owners.h and then for the solver.
// Where some of them may race, they are halved until single pairs are left.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/owners.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/bisect.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

class FamilySieve {
 public:
  // The pairs must outlive it.
  FamilySieve(const TracedLaunch& launch, const HappensBefore& order,
              const std::vector<AccessPair>& pairs, Solver& solver);

  // The next pair that is not ruled out in the iterations where `open` is true.
  std::optional<AccessPair> Next(const Expr& open);
  // Leaves these out from now on.
  void Drop(const std::function<bool(const AccessPair&)>& is_unwanted);

  // Whether there are two threads in which the pair overlaps, with no barrier between.
  Answer::Status AskQuickly(const AccessPair& pair, const Expr& open) const;

 private:
  using Pairs = std::vector<const AccessPair*>;  // Between two families.
  struct Batch {
    Pairs pairs;
    bool is_whole = true;          // It has not been halved.
    std::vector<Variable> agreed;  // As in AccessPair.
  };

  Owner OwnerOf(const Pairs& pairs, const Expr& open) const;
  // `first` is the first of `pairs`, with what is known to be agreed.
  Answer::Status Ask(const AccessPair& first, const Pairs& pairs, const Expr& open) const;
  void Halve(Batch batch);

  const TracedLaunch& launch_;
  const HappensBefore& order_;
  Solver& solver_;
  std::vector<Batch> waiting_;  // The next is last.
};

}  // namespace doorbell::verify
