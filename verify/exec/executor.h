// Runs a thread along all its paths at once.
//
// Where paths meet, their states are merged. A loop is run once for a trip that is a variable, if
// its registers have closed forms; it is unrolled if they have none and it is short.
#pragma once

#include <functional>

#include "program/expr/expr.h"
#include "verify/exec/setting.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/solver.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// `premise` holds for every thread that runs. Throws Obstacle.
Trace Execute(const Setting& setting, const Expr& premise, Solver& solver);

// For a thread whose ids are numbers: loops go trip by trip for as long as their tests are known.
// It ends early once `enough` says so. Nothing if the thread runs too long or cannot be followed.
std::optional<Trace> Replay(const Setting& setting,
                            const std::function<bool(const Access&)>& enough);

}  // namespace doorbell::verify
