// Which bytes a launch is sure to write, shown by naming the thread that writes each. For a store
// at `4 * thread.x`, doorbell proposes that byte b is written by thread `b / 4`, and the solver
// checks it.
#pragma once

#include <optional>
#include <vector>

#include "base/int.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"
#include "verify/solve/cover.h"
#include "verify/solve/pattern.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// The bytes that it uses.
Pattern PatternOfRead(const Trace& trace, const Access& read);

bool WritesWholeSlice(const TracedLaunch& launch, size_t argument, Effort effort, Solver& solver);

// The reads through a pointer, but those of bytes that the launch has plainly written before. It
// stops once it has `enough`.
std::vector<const Access*> ReadsFromBefore(const TracedLaunch& launch, size_t argument,
                                           size_t enough, Solver& solver);

// `initialized`, for shared memory.
Result CheckSharedInitialized(const TracedLaunch& launch, Proof proof);

// For a launch that depends on no counter or param: a thread that reads `byte` of a slice as it was
// before the launch, confirmed by a replay. The message describes the read alone.
std::optional<Explanation> FindReader(const TracedLaunch& launch, size_t argument, Int byte,
                                      bool may_write_it, Solver& solver);

}  // namespace doorbell::verify
