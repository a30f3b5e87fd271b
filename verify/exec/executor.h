// Runs a thread along all its paths at once, on expressions in place of numbers.
//
// Where paths meet, their states are merged. A loop is run once, for a trip that is a variable, if
// its registers have closed forms. It is unrolled if they have none and it is short.
#pragma once

#include <functional>
#include <optional>

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/thread_context.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/solver.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

struct Attempt {
  Trace trace;  // If there is an obstacle, only as far as that, and good only for guessing.
  std::optional<Obstacle> obstacle;
};

// The trace of every thread, if the context's guesses about memory are right. TraceLaunch sees to
// that.
Attempt Execute(const ThreadContext& context, Solver& solver);

// For a thread whose ids are numbers: loops go trip by trip for as long as their tests are known.
// The trace ends with the first access that is `enough`, or assert that is sure to fail. Nothing if
// the thread runs too long or cannot be followed.
std::optional<Trace> Replay(const ThreadContext& context,
                            const std::function<bool(const Access&)>& enough);

}  // namespace doorbell::verify
