// Stores through a permutation. If `places` is `i32[n] in 0..n distinct`, it holds each of 0 .. n -
// 1 once. So
//
//     y[places[i] * 8 + j] = ...      writes all of y if      y[i * 8 + j] = ...      does,
//
// since moving each run of 8 elements to its place only rearranges y. The same goes for a y that is
// several times as long, where each n runs are rearranged among themselves.
#pragma once

#include <cstddef>
#include <optional>

#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/solver.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// A trace of only those stores to the argument that go through one permutation, with the identity
// in its place. If they write the whole slice then so does the launch, and nothing else follows
// from it.
std::optional<Trace> Unpermuted(const TracedLaunch& launch, size_t argument, Solver& solver);

}  // namespace doorbell::verify
