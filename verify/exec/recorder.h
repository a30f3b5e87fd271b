// Writes a thread's trace, with the conditions and loops that lie around each event.
#pragma once

#include <functional>

#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/state.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// The phase of a thread that traps. That ends the launch, so nothing need be ordered after it.
inline constexpr int64_t kTrapped = int64_t{1} << 62;

class Recorder {
 public:
  // How far it had got, to go back to.
  struct Mark {
    size_t accesses;
    size_t collectives;
  };

  Recorder(std::set<Variable> lane_digits, std::set<Variable> thread_digits)
      : opaque(trace, std::move(lane_digits), std::move(thread_digits)) {}

  // Over the whole kernel: when a thread in `state` is there and `also` holds.
  PathConditions::Id Reach(const State& state, const Expr& also = 1) {
    return paths.Both(paths.Both(context, state.reach), paths.Where(also));
  }

  // Both fill in the guard, the time and the loops.
  void Add(Access access, const State& state, const Expr& condition);
  void Add(Collective collective, const State& state, const Expr& condition);
  // The read of a spare word into `carrier`, which happens only where a later Use does.
  void AddSpare(Access access, const RegisterId& carrier, State& state, const Expr& condition);
  void Use(size_t spare_word, const State& state, PathConditions::Id where);
  // Spare words are followed only within one trip of a loop, so at its edge those that anything
  // may yet read count as used.
  void UseAll(State& state, const RegisterSet& live);
  // A thread ends, outside all loops.
  void End(const State& state);

  // Whether a warp with one lane in `state` has there all its lanes that are not gone.
  bool HasAllLanes(const State& state);
  // The threads that touch memory on some path that is not one to `here`.
  PathConditions::Id TouchingElsewhere(PathConditions::Id here);

  // Lanes that run together have one uniform register, so `value` becomes unknown if it may differ
  // among them.
  void KeepUniform(const State& state, const RegisterId& id, Expr& value);
  // Any value of a uniform register. Lanes that are apart read it at different times, so each group
  // of them may see another.
  Variable AnyUniform(const State& state, const RegisterId& id);
  // Lanes meet, but for those that `apart` still parts. Only one group's uniform values last.
  void Gather(State& state, State::Apart apart = {});

  Mark Here() const { return {trace.accesses.size(), trace.collectives.size()}; }
  void Forget(const Mark& since);
  // Works out where each store is sure to happen, and which accesses no barrier follows.
  Trace Finish() &&;

  Trace trace;
  OpaqueValues opaque;
  PathConditions paths;
  PathConditions::Id context =
      PathConditions::kAlways;  // When the top of the innermost loop is reached.
  PathConditions::Id exited = PathConditions::kNever;
  PathConditions::Id gone =
      PathConditions::kNever;  // Those of them that left in step with all their warp.
  std::vector<Variable> loops;
  bool is_trial = false;  // Nothing is recorded.
  // Times that a uniform register has lost its value because lanes differ. A trial sees none.
  size_t spoilt_uniforms = 0;
  std::function<void(const Access&)> on_access;

 private:
  void FindLastAccesses();

  std::set<Variable> by_group_;  // Unknowns that differ only between lanes that are apart.
  std::vector<PathConditions::Id> reaches_;       // Of each access.
  std::set<PathConditions::Id> touching_;         // The same, whatever the instructions' guards.
  std::vector<PathConditions::Id> exit_reaches_;  // Of each exit.
  std::map<size_t, PathConditions::Id> used_;     // By the access of a spare word.
};

}  // namespace doorbell::verify
