// Notes how the opaque values of a trace came about, if the trace is to have all values. For
//
//     FADD R2, R0, R1
//
// it notes that the new value is the commutative function "FADD" of what R0 and R1 held.
#pragma once

#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/thread.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Derivations {
 public:
  explicit Derivations(Thread& thread);

  // These two go around the step of the thread's instruction in hand, since its results may
  // overwrite its inputs.
  void BeforeStep(const FlowGraph::Node& node);
  void AfterStep();

 private:
  // A barrier that takes the OR of a condition, and the phase that it starts.
  struct BlockVote {
    Expr condition;
    Expr phase;
  };

  std::optional<Derivation> OfFunction();
  std::optional<Derivation> OfShuffle();
  void NoteBarrier();

  Thread& thread_;
  // By instruction. Those that differ only in their registers have one number.
  std::vector<size_t> operations_;
  std::optional<BlockVote> vote_;
  std::optional<Derivation> pending_;
  size_t made_before_ = 0;  // The count of opaque values before the step.
};

}  // namespace doorbell::verify
