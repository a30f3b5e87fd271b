// The code of one of a kernel's loops, and a way to run one trip of it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "encoder/sass/instruction.h"
#include "verify/cfg/graph.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/thread_context.h"

namespace doorbell::verify {

struct LoopBody {
  // The states that leave it, by the node that they go to.
  using Exits = std::map<int, std::vector<State>>;

  // Adds to `exits`, and returns the state that comes back to the top, if any does. A trip that
  // `is_concrete` is a replay's, which follows spare words beyond it.
  std::optional<State> RunTrip(State state, Exits& exits, bool is_concrete = false) const;
  // At the edge of a trip, live spare words count as used, unless the loop leaves their registers
  // alone. A replay reports only real uses.
  void SettleSpareWords(State& state, int next) const;

  // The counters, and the registers that the loop writes and that matter at its top.
  std::set<RegisterId> Changed(const State& top) const;
  RegisterSet NeededAt(int node) const;
  bool HasInnerLoop() const;
  // Whether a value, a branch, a barrier or who sees a copy depends on which lanes run together.
  bool AsksWhoIsTogether() const;
  std::string Describe() const;

  const ThreadContext& context;
  Recorder& recorder;
  int head;
  bool is_replay;
  // From the head until control leaves the loop or comes back.
  std::function<Exits(State)> walk;
};

}  // namespace doorbell::verify
