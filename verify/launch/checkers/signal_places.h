// What counters, flags and locks have in common: a few words that only certain accesses may write.
#pragma once

#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/leaders.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

// The threads that a signal in the memory of `access` must reach.
Strength ScopeOfSignal(const TracedLaunch& launch, const Access& access);

// Whether two accesses are both strong enough to pass on a signal, and of one width and origin.
bool CanSignalTogether(const TracedLaunch& launch, const Access& a, const Access& b);

// Whether `write`, made by any thread, may touch the bytes that `signal` does in any other.
bool MayDisturb(const Leaders& leaders, const Access& write, const Access& signal);

// What a store or an exchange puts in its place, if it is one of those and at most a word.
std::optional<Expr> ValuePutBy(const Access& write);

}  // namespace doorbell::verify
