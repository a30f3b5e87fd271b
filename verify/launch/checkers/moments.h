// The accesses of one block, sorted by when they happen. In
//
//     for (k = 0; k < n; ++k) {
//       tile[k % 2][t] = ...;  __syncthreads();  ... = tile[k % 2][t ^ 1] + tile[k % 2][t ^ 2];
//     }
//
// there are four moments, and in each the offsets are free of k:
//
//     the store,  for k = 2 q        in phase 2 q
//     the store,  for k = 2 q + 1    in phase 2 q + 1
//     both loads, for k = 2 q        in phase 2 q + 1
//     both loads, for k = 2 q + 1    in phase 2 q + 2
//
// Whether anything orders two moments is asked once, however many accesses they have.
#pragma once

#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// The values that a counter may have: those in `range` that are `some` plus a multiple of `step`.
struct Readings {
  Interval range;
  Int some;
  Int step;

  bool MayEqual(const Readings& other) const;
};

struct Moment {
  std::vector<const Access*> accesses;  // They have one time: see HappensBefore::HaveOneTime.
  Substitution trips;                   // Such as k -> 2 q + 1.
  Expr when;                            // True wherever any of them is made in those trips.

  // Its clock in those trips.
  Readings phase;
  Readings warp_phase;
  Interval copies_closed;
  Int copies_done;  // At least so many groups have landed and are published to the block.

  const Access& sample() const { return *accesses.front(); }
};

// Each execution of each access is in one of them.
std::vector<Moment> MomentsOf(const HappensBefore& order,
                              const std::vector<const Access*>& accesses);

// How far apart two threads of a block may be.
enum class Within { kThread, kWarp, kBlock };

// Whether their clocks alone, with no solver, show `first` and `second` to be ordered. As in
// HappensBefore::Unordered, `second` is of copies only if `first` is.
bool ArePlainlyOrdered(const HappensBefore& order, const Moment& first, const Moment& second,
                       Within within);

// The same by the solver, for `a` of `first` and `b` of `second`. The answer holds for all their
// pairs that come in the code in the same order as these two.
bool AreOrdered(const TracedLaunch& launch, const HappensBefore& order, const Moment& first,
                const Access& a, const Moment& second, const Access& b, Within within,
                const Proof& proof);

}  // namespace doorbell::verify
