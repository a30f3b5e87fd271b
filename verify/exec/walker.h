// Takes a thread through a kernel's graph: the whole of it, or one trip of a loop.
#pragma once

#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/arithmetic.h"
#include "verify/exec/banks.h"
#include "verify/exec/derivations.h"
#include "verify/exec/memory_steps.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/system_calls.h"
#include "verify/exec/thread.h"
#include "verify/exec/thread_context.h"
#include "verify/exec/uniforms.h"
#include "verify/exec/warp_steps.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

class Walker {
 public:
  // The states that leave a stretch of code, by the node that they go to.
  using Exits = std::map<int, std::vector<State>>;

  // With no solver it is a replay.
  Walker(const ThreadContext& context, Recorder& recorder, Solver* solver, int64_t step_limit);

  // From `first` until control leaves `loop`, or comes back to its head. Throws Obstacle.
  Exits Run(int loop, int first, State state);
  State Merged(int node, std::vector<State> states);
  // In a replay, only if it is plainly false.
  bool IsImpossible(const Expr& condition);

  const Banks& banks() { return thread_.banks(); }
  Solver* solver() const { return solver_; }  // Null in a replay.

  const ThreadContext& context;
  Recorder& recorder;
  const bool is_replay;
  // In a rough trial of an outer loop, which takes each inner one to go round any number of times.
  bool is_sketching = false;

 private:
  Exits Step(int node, State state);
  Exits Dispatch(int node, State& state);
  static Exits Onward(const FlowGraph::Node& node, State state);
  Exits Jump(const FlowGraph::Node& node, State& state);

  Solver* solver_;
  Thread thread_;
  Arithmetic arithmetic_{thread_};
  MemorySteps memory_;
  Derivations derivations_{thread_};
  SystemCalls calls_;
  Uniforms uniforms_;
  WarpSteps warp_{thread_};
  int64_t steps_left_;
};

// All the trips of the loop at `head`. Throws Obstacle.
Walker::Exits RunLoop(Walker& walker, int head, State entry);

}  // namespace doorbell::verify
