// Meetings of only some lanes of a warp, which no clock counts: the sync of a tile, a __syncwarp
// with a mask, or a NOP where lanes may be apart. Two accesses are in order if both threads run one
// such instruction together, the first after its access and the second before:
//
//     for each trip:   store a;  tile.sync();  load b;  tile.sync()
//
// The first sync of a's trip puts `a` before every `b` of its tile from that trip on. The second
// sync of b's trip puts `b` before every later `a`. So only the trips of the two accesses are
// tried.
#pragma once

#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"

namespace doorbell::verify {

// For two threads of one block: where a meeting is sure to lie between `a` and the other's `b`.
Expr MeetBetween(const TracedLaunch& launch, const Access& a, const Access& b, SecondThread& other);

// For two lanes of one warp, in one phase of their block: whether replays show a run in which they
// make these accesses with no chain of meetings between.
bool RunWithoutMeeting(const TracedLaunch& launch, const Access& a, const Assignment& values,
                       const Access& b, const Assignment& others, const ChosenBytes& chosen);

}  // namespace doorbell::verify
