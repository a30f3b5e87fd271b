// Finds operations that touch the same bytes with nothing to order them, whichever ran first.
//
// For each allocation and track it keeps, byte by byte, the last operation to have read it and the
// last to have written it. An operation runs after all that comes before it, and before all that
// comes after. So when it runs, each remembered access either comes before it or is concurrent:
//
//     stream 1   launch 0 writes [0, 512)     launch 2 reads [0, 1024)
//     stream 2   launch 1 writes [512, 1024)
//
// Launch 1 meets nothing. Launch 2 meets launch 1 at byte 512, which is a conflict.
#pragma once

#include <cstdint>

#include "sim/libcuda/execution.h"
#include "sim/libcuda/operation.h"

namespace doorbell::libcuda {

// Call it when the operation is submitted.
void ExpectAccesses(const OperationPtr& operation);

// Call it once, just before the operation runs. It says whether a concurrent operation may touch
// one of the same allocations. No operation before `oldest_pending` has yet to run.
bool HasRivals(const Operation& operation, uint64_t oldest_pending);

// Reports the conflicts of an operation that has just run, and remembers its exact footprint.
void FindConflicts(const OperationPtr& operation, const Footprint& footprint);

// For when every operation has retired.
void ForgetAllAccesses();

}  // namespace doorbell::libcuda
