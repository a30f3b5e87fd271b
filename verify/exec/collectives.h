// Records the instruction in hand as one that needs, or meets, other threads.
#pragma once

#include "program/expr/expr.h"
#include "verify/exec/thread.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// Where a lane that comes to it takes part. That is its guard, but for a BRA.DIV or BRA.CONV, whose
// guard only feeds the test.
Expr TakingPart(const Thread& thread);

// `collective` has its `needs`, and whatever else is particular to it.
void Need(Thread& thread, Collective collective);
// It orders the accesses of the lanes that run it together.
void MeetLanes(Thread& thread, bool is_whole_warp);

}  // namespace doorbell::verify
