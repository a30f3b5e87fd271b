// The memory that each launch may touch, for the producers that order launches.
#pragma once

#include "program/argument.h"
#include "program/build/iteration_range.h"
#include "program/build/manifest.h"
#include "program/expr/expr.h"
#include "program/placement.h"

namespace doorbell {

// Bytes of one template, at their placed addresses: a slice, the kernel's globals or its stacks.
class ReachedBytes {
 public:
  // `offset` and `bytes` are modulo 2^64, and are proved to lie within `whole`.
  ReachedBytes(Region whole, const Expr& offset, const Expr& bytes, bool may_write,
               const std::vector<RepeatSpan>& repeats);

  const Expr& first() const { return first_; }
  const Expr& end() const { return end_; }
  bool may_write() const { return may_write_; }
  // In that iteration, whatever the params.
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
  bool is_unbounded = false;        // Nothing is proved of what it touches.
  std::vector<ReachedBytes> parts;  // But for buffers that no launch may write.
};

Reach ReachOf(const Build& build, const ListedLaunch& launch);

}  // namespace doorbell
