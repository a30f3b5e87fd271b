// Solves linear constraints on bounded integers by taking out one unknown after another, as Fourier
// and Motzkin did, and rounding as Pugh's Omega test does. From
//
//     x - 27 q  in 0..26,    x <= 728,    q >= 27
//
// taking out x leaves 27 q <= 728, which rounds to q <= 26, and so there is no solution.
//
// Each new constraint is a sum of known ones, rounded inwards, so a contradiction is a proof. If
// there is none, the unknowns get values in the reverse order. That may fail for lack of a whole
// number, and then the caller must split the problem.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/int.h"

namespace doorbell::verify {

// A set of the caller's assumptions, one to a bit.
using Reasons = uint64_t;

struct Weight {
  size_t unknown;
  int64_t factor;

  friend auto operator<=>(const Weight&, const Weight&) = default;
};
// A sum of multiples of unknowns, in the order of the unknowns. No factor is 0.
using Weights = std::vector<Weight>;

inline constexpr int64_t kLargestFactor = int64_t{1} << 62;

struct Limit {
  Int value;
  Reasons reasons = 0;
  // For Project alone: the limits that this one is a sum of, and the unknowns in those, by bits.
  uint64_t sources = 0;
  uint64_t unknowns = 0;
};

struct Constraint {
  Weights sum;
  std::optional<Limit> least;
  std::optional<Limit> most;
};

struct Projected {
  enum Status { kNone, kFound, kSplit, kUnknown };

  Status status = kUnknown;
  Reasons reasons = 0;      // If there is none: the assumptions that are enough to show it.
  std::vector<Int> values;  // If found. They tend to be the least.
  // For a split: a sum that came out between `below` and the next number.
  Weights sum;
  Int below;
};

// Takes its work off `budget`, and gives up if that is spent. Throws LimitError on an overflow.
Projected Project(const std::vector<Interval>& ranges, const std::vector<Constraint>& constraints,
                  int64_t& budget);

}  // namespace doorbell::verify
