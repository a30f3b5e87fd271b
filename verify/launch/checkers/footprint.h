// What a small launch reads and writes, found by walking every thread and trip of its trace.
#pragma once

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/byte_runs.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// Each gives nothing if the launch is too large, or rests on loop variables or params.

// The bytes of a pointer's slice that are written for sure.
std::optional<ByteRuns> SureWrites(const TracedLaunch& launch, size_t argument);
// At least the bytes that `accesses` touch, within 0..size.
std::optional<ByteRuns> MayTouch(const TracedLaunch& launch,
                                 const std::vector<const Access*>& accesses, Int size);

// A read of shared memory that no store is sure to come before. Under a grid that varies, the walk
// can show only that there is none.
struct UnwrittenRead {
  const Access* read = nullptr;  // Null if there is none.
  Assignment values;
  Int byte;
};
std::optional<UnwrittenRead> FindUnwrittenShared(const TracedLaunch& launch);

}  // namespace doorbell::verify
