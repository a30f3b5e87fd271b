// Writes a thread's trace, with the conditions and loops that lie around each event.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/convergence.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/state.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// The phase of a thread that traps. That ends the launch, so nothing need be ordered after it.
inline constexpr int64_t kTrapped = int64_t{1} << 62;

class Recorder {
 public:
  explicit Recorder(const Threads& threads) : trace{threads}, opaque(trace) {}

  // Over the whole kernel: when a thread in `state` is there and `also` holds.
  PathConditions::Id Reach(const State& state, const Expr& also = 1) {
    return paths.Both(paths.Both(at_loop_top, state.reach), paths.Where(also));
  }

  // Each fills in the guard, the clock and the loops.
  void Add(Access access, const State& state, const Expr& condition);
  void Add(Collective collective, const State& state, const Expr& condition);
  void Add(FailedAssert failure, const State& state, const Expr& condition);
  void Add(Fence fence, const State& state, const Expr& condition);
  // For a loop that is entered in `state`.
  void Add(LoopEnd end, const State& state);
  // A thread ends, outside all loops.
  void End(const State& state);

  // The read of a spare word into `carrier`, which happens only where a later Use does.
  void AddSpare(Access access, const RegisterId& carrier, State& state, const Expr& condition);
  void Use(size_t spare_word, const State& state, PathConditions::Id where);
  // Spare words are not followed from trip to trip in the registers that a loop changes. So at its
  // edge, those in `changed` are let go, and count as used if anything may yet read them.
  void UseAll(State& state, const RegisterSet& changed, const RegisterSet& live);

  // Lanes that run together have one uniform register, so `value` becomes opaque if it may differ
  // among them.
  void KeepUniform(const State& state, const RegisterId& id, Expr& value);

  // Drops all but the first `count` events, so that a loop can be tried in another way.
  void KeepEvents(size_t count);

  // Works out where each store is sure to happen, and which accesses no barrier follows.
  Trace Finish() &&;

  Trace trace;
  OpaqueValues opaque;
  PathConditions paths;
  Convergence convergence{paths, opaque};
  PathConditions::Id at_loop_top =
      PathConditions::kAlways;  // When the innermost loop's top is reached.
  std::vector<Variable> loops;
  // A trial is a trip that is run only to learn how a loop's registers move. It records nothing.
  bool is_trial = false;
  // Times that a uniform register has lost its value because lanes differ. A trial sees none.
  size_t spoilt_uniforms = 0;
  std::function<void(size_t event)> on_access;  // Or on a failed assert.

 private:
  struct SpareWord {
    size_t opaque_count;  // When it was loaded.
    PathConditions::Id used = PathConditions::kNever;
  };

  Access& AccessAt(size_t event) { return std::get<Access>(trace.events[event]); }
  // Where the thread has failed an assert on its way here.
  PathConditions::Id Aborted();
  void FindSureStores();
  void FindLastAccesses();

  std::vector<PathConditions::Id> reaches_;  // Of each event.
  std::vector<size_t> failures_;             // The events that are failed asserts.
  std::map<size_t, SpareWord> spare_words_;  // By event.
};

}  // namespace doorbell::verify
