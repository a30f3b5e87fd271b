// The memory that each launch may touch, for the producers that order launches.
#pragma once

#include "program/argument.h"
#include "program/build/iteration_range.h"
#include "program/build/manifest.h"
#include "program/expr/expr.h"
#include "program/placement.h"

namespace doorbell {

// Addresses that a launch template may touch: a slice, the kernel's globals or its stacks. For the
// slice s[i] of an i32[3, 4] at 0x1000, first() is 0x1000 + 16 * i, and At({2}) is 16 bytes at
// 0x1020.
class ReachedBytes {
 public:
  // `offset` and `bytes` are modulo 2^64, and are proved to lie within `whole`.
  ReachedBytes(Region whole, const Expr& offset, const Expr& bytes, bool may_write,
               const std::vector<RepeatSpan>& repeats);

  const Expr& first() const { return first_; }
  const Expr& end() const { return end_; }
  bool may_write() const { return may_write_; }
  // The addresses in one iteration, over all values of the params.
  Region At(std::span<const uint64_t> counters) const;

 private:
  Region whole_;
  Expr first_;
  Expr end_;
  bool may_write_;
  IterationRange first_range_;
  IterationRange end_range_;
};

struct Reach {
  bool is_unbounded = false;        // No proof keeps the launch to its slices.
  std::vector<ReachedBytes> parts;  // Read-only buffers are left out.
};

Reach ReachOf(const Build& build, const ListedLaunch& launch);

}  // namespace doorbell
