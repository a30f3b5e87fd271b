// The stores of a trace that are sure to be made, as patterns with digits of their own.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/barrier_walk.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/solve/cover.h"
#include "verify/solve/pattern.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// All that the launch is sure to write through a pointer, whatever it loads.
std::vector<Pattern> SureStores(const Trace& trace, size_t argument);

// What is written before a read: by the reader, or by another thread of its block that comes to the
// store earlier in the code or in an earlier trip. With no race, that is also earlier in time,
// unless the reader has skipped a barrier, or warps meet at different places in the code.
//
// A pattern may mention a loaded value, such as a count, if that has one value for the reader and
// for all the threads and trips that the pattern ranges over.
class EarlierStores {
 public:
  EarlierStores(const TracedLaunch& launch, Space space, size_t source);

  // Reads must come in the order of the code. The result holds until the next call.
  Cover& Before(const Access& read);
  // Whether two reads with no store between them have the same stores before them.
  bool AreAlike(const Access& a, const Access& b) const;

 private:
  // Which executions of a store a pattern stands for.
  struct Writers {
    bool is_reader = false;   // Otherwise any thread of the block.
    size_t shared_loops = 0;  // In these outermost loops it is in the reader's trip.
    // Its trip of the next loop, if the reader is in that one too.
    enum class Trip { kAny, kPrevious, kEarlier } trip = Trip::kAny;
    bool is_by_walk = false;  // It may lie anywhere in the code, if barriers put it first.
  };

  bool NeedsPhases(const Access& read) const;
  void AddEarlierTrips(const Access& store, const Access& read);
  void Add(const Access& store, const Access& read, const Writers& writers);
  bool IsSteady(const Expr& expr, const Access& store, const Writers& writers) const;

  const Trace& trace_;
  std::vector<const Access*> stores_;
  bool keep_in_step_;                // All the threads of a block pass the same barriers.
  std::optional<BarrierWalk> walk_;  // Only if some warps meet at different places.
  // For each loop, a number of opaque values that are sure to have been made before it.
  std::map<Variable, size_t> made_before_;

  const Access* last_read_ = nullptr;
  size_t stores_added_ = 0;
  Cover cover_;
};

}  // namespace doorbell::verify
