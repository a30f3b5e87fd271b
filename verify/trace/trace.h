// All that the threads of a launch may do. The checkers see this, and never the machine code. For
//
//     tile[threadIdx.x] = x[threadIdx.x];  __syncthreads();  y[ids[threadIdx.x]] = tile[0];
//
// the events are, in the order of the code:
//
//     read     argument x     at 4 * thread.x      in phase 0
//     write    shared memory  at 4 * thread.x      in phase 0
//     barrier                                      in phase 0
//     read     argument ids   at 4 * thread.x      in phase 1
//     read     shared memory  at 0                 in phase 1
//     write    argument y     at 4 * (opaque 0)    in phase 1
//     exit                                         in phase 1
//
// where "opaque 0" is the loaded index. Only its range is known, and which element it came from.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {

// The threads that are sure to agree on a value.
enum class SharedBy { kThread, kWarp, kBlock, kAll };

// What is known of a value that was loaded, or that is not worked out.
struct OpaqueValue {
  // The place that it was loaded from, if that does not change during the launch.
  struct Cell {
    size_t argument;
    Expr offset;
    int bytes;
  };

  // Such threads share it if they are at one instruction in one trip, and agree on `depends_on`.
  SharedBy scope = SharedBy::kThread;
  std::set<Variable> depends_on;
  std::optional<Cell> cell;
  size_t ordinal = 0;  // How many were made before it.
  // True in every thread. For a ballot, it says that the bit of the thread's lane is what it voted.
  Expr fact = 1;
};

// How messages name an instruction.
struct InstructionText {
  std::string listing;      // "0x0040: LDG.E R2, [R2.64]"
  std::string description;  // The same, then " in copy_b32, copy.cu:7"
  std::string source_file;  // Empty if the cubin does not say.
  int source_line = 0;
};

// The bytes that accesses to one space and source must keep to.
struct Extent {
  Expr bytes;
  Expr start;  // The address of the first, modulo kWidestAccess.
};

struct Trace {
  template <typename T>
  using Events = std::vector<std::reference_wrapper<const T>>;

  Threads threads;
  std::vector<Event> events;  // In the order of the code, so their addresses order them too.
  std::map<Variable, OpaqueValue> opaque;
  std::map<Variable, Derivation> derivations;  // Only if the trace has all values.
  // For all but global memory, where the launch's arguments give the extent.
  std::map<std::pair<Space, size_t>, Extent> extents;
  std::map<size_t, InstructionText> instructions;  // Those of the events.

  // The instructions that give a whole warp the value of one of its lanes, where the lanes differ.
  // A replay runs one thread, so it cannot know their results.
  std::set<size_t> picks_a_lane;

  // Threads may be ordered in ways that no Clock counts. Proofs do without them, but neither a race
  // nor a read of unwritten bytes can then be refuted.
  bool has_partial_syncs = false;  // By a meeting of only some lanes.
  bool may_signal = false;         // By a fence and a flag, but see handoffs.h.

  Events<Access> accesses() const;
  Events<Collective> collectives() const;
  Events<Exit> exits() const;
  Events<FailedAssert> failed_asserts() const;

  // Whether it mentions no opaque value.
  bool IsKnown(const Expr& expr) const;
  // What is known of the opaque values that it mentions.
  Expr FactsAbout(const Expr& expr) const;
  // Whether no offset multiplies two variables.
  bool IsLinear() const;
  // The variables that pick out one execution of `access`.
  std::vector<Variable> DigitsOf(const Access& access) const;
  // The last phase in which `store`, or an earlier one that its sure guard rests on, is made.
  Expr SurePhaseOf(const Access& store) const;
  const std::string& Describe(size_t instruction) const {
    return instructions.at(instruction).description;
  }
};

}  // namespace doorbell::verify
