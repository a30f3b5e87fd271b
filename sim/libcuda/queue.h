// Holds the operations of all streams, and decides when each runs.
//
// An operation normally runs only when the host waits for it. That makes a missing wait show, and
// by then all that may be concurrent with the operation is known, so its exact footprint is seldom
// needed. It runs earlier in three cases:
//
// - Under a supervisor, it may touch host-visible memory. The host guard needs its footprint.
// - It meets the host, which may be waiting for it in a way that the driver cannot see. A
//   background thread runs it when the program has been quiet for a moment.
// - Too much is pending.
#pragma once

#include "sim/libcuda/operation.h"

namespace doorbell::libcuda {

// Numbers the operation, and gives it its clock. Null predecessors are ignored.
OperationPtr Enqueue(Operation operation);

// Runs what must not stay pending. Call it when all of a call's operations are enqueued, and the
// stream knows of them. It may wait.
void FinishSubmitting();

// Runs the operation and all that comes before it, but does not retire them: the program has not
// waited. It must not be held.
void RunEarly(const OperationPtr& operation);

// These run and retire. They let go of the driver's lock while a host function runs, so other
// threads may have changed the driver's tables when they return.
void WaitFor(const OperationPtr& operation);
void WaitForAll(CUcontext context);

// Runs what is still pending, as far as that needs nothing of a program that has ended.
void FinishAtExit();

// Whether the calling thread is running one of the program's host functions.
bool IsInHostFunction();

}  // namespace doorbell::libcuda
