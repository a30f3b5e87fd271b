// When nothing orders the accesses of two threads. A barrier orders what a thread did before it
// with what any other does after it, provided that the first thread passes it:
//
//     thread 0    store a    BAR    load b
//     thread 1               BAR    load c
//     thread 2    store d    EXIT
//
// Here `a` comes before `c`, but `d` does not: an exit lets the barrier open, and orders nothing
// (PTX ISA, "Memory Consistency Model"). A meeting of a warp does the same for its lanes. An
// asynchronous copy lasts until its thread has waited for it and then met the other.
//
// Meetings of only some lanes or warps are left to lane_meetings.h and barrier_walk.h.
#pragma once

#include "program/expr/expr.h"
#include "verify/launch/checkers/barrier_walk.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Whether one thread makes `a` before it makes `b`, whose trips are the other's; or else after.
Expr InOwnOrder(const Access& a, const Access& b, SecondThread& other, bool a_first);

class HappensBefore {
 public:
  explicit HappensBefore(const TracedLaunch& launch);

  // Whether its thread is sure to pass the next barrier of the block, if any other thread does. The
  // access then comes before all that the block does in later phases.
  bool StaysWithBlock(const Access& access) const {
    return block_ends_alike_ || access.ends_phase.Is(0);
  }
  // Likewise for the next meeting of its warp, of either kind.
  bool StaysWithWarp(const Access& access) const {
    return warps_end_alike_ || access.ends_warp_phase.Is(0);
  }
  // Whether one thread's count of published copies speaks for the whole block.
  bool block_publishes_alike() const { return block_publishes_alike_; }
  // Whether Unordered gives the same with either in one place, but for which of its two accesses
  // comes first in the code. So this compares all that Unordered reads.
  bool HaveOneTime(const Access& a, const Access& b) const;

  // When nothing orders `a` with the other's `b`. If `a` `lasts`, it goes on until its group of
  // copies lands. `b` is a copy's store only if `a` is one too.
  Expr Unordered(const Access& a, bool lasts, const Access& b, SecondThread& other) const;
  // Clocks may be only bounds, and some ways of meeting have none. If these two threads are indeed
  // not ordered, this says what is missing, such as "no barrier lies between them".
  std::optional<std::string> Confirm(const Access& a, const Assignment& values, bool lasts,
                                     const Access& b, const Assignment& others,
                                     const ChosenBytes& chosen) const;

 private:
  // The time of an access, and where its thread exits before that time moves on. See Access.
  struct Departure {
    Clock clock;
    Expr ends_phase;
    Expr ends_warp_phase;
  };

  // When the thread of `first` exits without the barrier that the thread of `second` has passed.
  Expr LeavesEarly(const Departure& first, const Clock& second, const Expr& same_warp) const;
  Expr IsInFlight(const Access& copy, const Clock& theirs, const Expr& same_warp) const;
  bool WarpPublishesAlike(const Access& copy, const Access& b) const;
  // Where a meeting of some lanes, or a barrier of some warps, lies between.
  Expr PartsOrder(const Access& a, const Access& b, SecondThread& other) const;
  bool ExitsBeforeItLands(const Access& copy, const Assignment& values,
                          const ChosenBytes& chosen) const;
  bool ExitsNext(const Access& access, const Assignment& values, const ChosenBytes& chosen) const;

  const TracedLaunch& launch_;
  const Trace& trace_;
  Expr warp_;
  bool block_ends_alike_;  // All its threads pass as many barriers.
  bool warps_end_alike_;   // Likewise of both kinds, the lanes of each warp.
  bool block_publishes_alike_;
  std::optional<BarrierWalk> walk_;  // If there are barriers for part of a block.
};

}  // namespace doorbell::verify
