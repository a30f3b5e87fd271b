#pragma once

#include <vector>

#include "verify/cfg/graph.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"

namespace doorbell::verify {

// The state where paths meet. Those of `states` exclude each other. Only the `needed` registers are
// kept.
State Merge(std::vector<State> states, const RegisterSet& needed, Recorder& recorder);

}  // namespace doorbell::verify
