// Looks for two threads that race, with no solver, by listing the offsets of the first blocks and
// trips. Most faulty kernels race there already, and Z3 is slow to find the least of such threads
// where an index has divisions or swizzles in it. What this finds is only a guess: loaded values
// are taken to be the least in offsets, and to be anything in guards.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Collisions {
 public:
  // It shares a fixed budget among `pairs`.
  Collisions(const TracedLaunch& launch, const HappensBefore& order,
             const std::vector<AccessPair>& pairs);

  // For one of them: the digits of a thread that makes `a`, and of the pair's MakerOfB, that meet
  // in the first iteration. They are the least in different warps, or else in one.
  std::optional<Assignment> Find(const AccessPair& pair);

 private:
  // Whole blocks show most races. One trip of them, or one thread of each, reaches farther into
  // the grid.
  enum class Sample { kWholeBlocks, kFirstTrips, kFirstThreads };

  struct Execution {
    int64_t offset;
    int64_t ordinal;  // Numbers the case of the listing's digits.
    int64_t block;
    int64_t thread;
    Int phase;
  };

  struct Listing {
    std::vector<Variable> digits;  // As Trace::DigitsOf, but cut to their first values.
    std::vector<Execution> in_order;
    std::vector<Execution> by_offset;
  };

  const Listing& ListingOf(const Access& access, Sample sample);
  std::vector<Variable> CutDigitsOf(const Access& access, Sample sample) const;
  std::optional<Assignment> Find(const AccessPair& pair, Sample sample, bool in_one_warp);

  const TracedLaunch& launch_;
  const HappensBefore& order_;
  Int listing_length_;
  int64_t evaluations_left_;
  int64_t looks_left_;
  std::map<std::pair<const Access*, Sample>, Listing> listings_;
};

}  // namespace doorbell::verify
