// Two accesses that two threads may make to the same bytes. With x = buffer[0:8] and y =
// buffer[2:10], both of floats, a store to x[i] and a load of y[j] are
//
//     AccessPair{store, load, Overlay{x, y, .gap = 8}}
//
// and they overlap where 4 i and 8 + 4 j are less than 4 apart.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// What an access counts its offset from: its space and its source.
using Origin = std::pair<Space, size_t>;

inline Origin OriginOf(const Access& access) { return {access.space, access.source}; }

// Two origins that may share bytes, or one origin twice.
struct Overlay {
  Origin first;
  Origin second;
  Expr gap = 0;      // How far the second starts after the first.
  Expr premise = 1;  // Holds wherever they can overlap.

  Overlay Reversed() const { return {second, first, -gap, premise}; }
};

struct AccessPair {
  const Access& a;  // From the overlay's first origin.
  const Access& b;  // From its second, by the other thread.
  const Overlay& overlay;
  bool lasts = false;  // `a` goes on until its group of copies lands.
  // Digits that have been shown to be the same in the two threads, wherever they race.
  std::vector<Variable> agreed;

  // The thread that makes `b`. Shared memory is a block's own, so there it is of the same block.
  SecondThread MakerOfB(const Trace& trace) const;
  // How far b's offset lies after a's.
  Expr Distance(SecondThread& other) const;
  // The distances at which they share a byte.
  Interval Window() const;
  Expr Overlap(SecondThread& other) const;
};

// Whether the two race if they share a byte and nothing orders them.
bool Conflict(const Access& a, const Access& b);

}  // namespace doorbell::verify
