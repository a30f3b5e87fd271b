// Whether a launch finds its counter or flag at 0. In
//
//     fill(done, 0)
//     for i in 0..100 { reduce<<<64, 256>>>(sums[i], done, x[i]) }
//
// it does if the first launch clears all of that slice, and each later one that may write the
// buffer puts back what it changes. That takes in the launches after it in the loop, and itself.
// Both are shown from the launches' traces. A state is never taken to start at 0, since a run may
// be given any.
#pragma once

#include <functional>
#include <vector>

#include "program/program.h"
#include "verify/ledger/instance.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// One pointer of one of the plan's launches.
struct LaunchPointer {
  size_t launch;
  size_t argument;
};

// Whether the launch leaves that slice 0, given whether it finds it so.
using LeavesZero = std::function<bool(const LaunchPointer&, bool starts_at_zero)>;

// It holds for each of the launch's slices of that buffer.
bool StartsAtZero(const Program& program, const std::vector<Instance>& instances,
                  const LaunchPointer& signal, const LeavesZero& leaves_zero, Solver& solver);

}  // namespace doorbell::verify
