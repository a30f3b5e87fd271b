// When nothing orders the accesses of two threads. A barrier orders what a thread did before it
// with what any other does after it, provided that the first thread passes it:
//
//     thread 0    store a    BAR    load b       a comes before c,
//     thread 1               BAR    load c       but d does not: an exit lets the barrier open, and
//     thread 2    store d    EXIT                orders nothing (PTX ISA, "Memory Consistency
//     Model")
#pragma once

#include "program/expr/expr.h"
#include "verify/exec/setting.h"
#include "verify/launch/replay.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/summary.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Whether one thread makes `a` before it makes `b`, whose trips are the other's; or else after.
Expr InOwnOrder(const Access& a, const Access& b, SecondThread& other, bool a_first);

class HappensBefore {
 public:
  explicit HappensBefore(const SummarisedLaunch& launch);

  // Whether it is plain that `a` and `b`, made in one block, have a barrier between them.
  bool AreInOtherPhases(const Access& a, const Access& b) const;
  // When nothing orders `a` with the other's `b`. If `a` `lasts`, it goes on until its group of
  // copies lands. `b` is a copy's store only if `a` is one too.
  Expr Unordered(const Access& a, bool lasts, const Access& b, SecondThread& other) const;
  // Clocks may be only bounds, and some ways of meeting have none. If these two threads are indeed
  // not ordered, this says what is missing, such as "no barrier lies between them".
  std::optional<std::string> Confirm(const Access& a, const Assignment& values, bool lasts,
                                     const Access& b, const Assignment& others,
                                     const ChosenBytes& chosen) const;

 private:
  // When the thread of `first` exits without the barrier that the thread of `second` has passed.
  Expr LeavesEarly(const Access& first, const Clock& second, const Expr& same_warp) const;
  Expr IsInFlight(const Access& copy, const Clock& theirs, const Expr& same_warp) const;
  bool WarpPublishesAlike(const Access& copy, const Access& b) const;
  bool ExitsNext(const Access& access, const Assignment& values, const ChosenBytes& chosen) const;

  const SummarisedLaunch& launch_;
  const Summary& summary_;
  Expr warp_;
  bool block_ends_alike_;  // All its threads pass as many barriers.
  bool warps_end_alike_;   // Likewise of both kinds, the lanes of each warp.
  bool block_publishes_alike_;
};

}  // namespace doorbell::verify
