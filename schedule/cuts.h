// The ways in which a loop may be cut into repeats. For 9 trips, in the notation of Segment:
//
//   as it is                {9, 1}
//   first trip peeled       {1, 1} {8, 1}
//   widened by 2            {4, 2} {1, 1}
//   split where it turns    {4, 1} {5, 1}
//   unrolled                {1, 9}
#pragma once

#include <vector>

#include "base/int.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

using Cut = std::vector<Segment>;

// For each period: as it is, and with either end or both peeled. Trips left over from widening are
// peeled too. The smallest cut is first.
std::vector<Cut> PeeledCuts(const std::vector<Int>& periods, Int trips);

// For each period: with a new segment at each of `turns`. Leaves out any that is no smaller than
// the unrolled loop.
std::vector<Cut> SplitCuts(const std::vector<Int>& periods, Int trips, std::vector<Int> turns);

// How many times the loop's body is held.
Int CopiesIn(const Cut& cut);

}  // namespace doorbell::schedule
