// One submission of some work, and its place in the order that CUDA promises.
//
// Operations are numbered as they are submitted. A track is a chain of them that run one after
// another: a stream, or a path through a graph. A clock says, for each track, which of its
// operations is the last to come before this one:
//
//     stream A   1 launch   2 record                                     clock of 2: {A: 2}
//     stream B                         3 launch   4 wait   5 launch      clock of 5: {A: 2, B: 5}
//
// So 1 comes before 5, but nothing orders 1 and 3. The host orders things too: once it has waited
// for an operation, that operation is retired, and comes before all that is submitted later. All
// host threads count as one, since the driver cannot see their locks.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {

struct Track {
  uintptr_t owner = 0;  // A stream or an executable graph.
  uint64_t path = 0;    // Within a graph.

  friend auto operator<=>(const Track&, const Track&) = default;
};

struct Position {
  Track track;
  uint64_t sequence = UINT64_MAX;
};

// What a kernel's code shows of how it may talk to others while it runs.
struct Signalling {
  bool has_fence = false;
  bool has_system_scope = false;  // A volatile access, a system-wide atomic, or such a fence.
  bool has_system_load = false;   // One of those that gives a value, so it may be waiting.
};

struct Operation;
using OperationPtr = std::shared_ptr<Operation>;

struct Operation {
  enum class State { kPending, kCallingHost, kRun };

  bool IsRetired() const { return retired_after != UINT64_MAX; }

  // Given by the submitter.
  Work work;
  CUcontext context = nullptr;
  Position position;
  std::vector<OperationPtr> predecessors;  // Dropped when it retires.
  std::string place;                       // Such as "stream 2", for findings.
  // For a graph's node: the marker after the whole launch, which stands for all of the launch in
  // later clocks. Otherwise a wide graph would make every later clock wide.
  std::shared_ptr<const Position> end_of_graph;

  // Set when it is submitted.
  std::map<Track, uint64_t> clock;     // Leaves out what had retired by then.
  std::vector<Allocation*> may_touch;  // Empty unless the process is supervised.
  std::string kernel;                  // Mangled, if this is a launch.
  Signalling signalling;
  // It is a host function, or a kernel that may signal to the host or wait for it.
  bool meets_host = false;
  // It or a pending predecessor meets the host, so running it early could block for ever.
  bool is_held = false;

  State state = State::kPending;
  uint64_t nanoseconds = 0;             // When it finished, by the simulated clock.
  uint64_t retired_after = UINT64_MAX;  // The last sequence number that had been given out by then.
};

bool ComesBefore(const Operation& first, const Operation& second);

// Such as "launch 3 of scale(float*) in stream 2".
std::string Describe(const Operation& operation);
// The kernel or the call, which is the same in every iteration of a loop.
std::string NameOf(const Operation& operation);
// Empty unless it is a launch.
std::optional<Culprit> CulpritOf(const Operation& operation);

}  // namespace doorbell::libcuda
