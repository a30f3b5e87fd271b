// Which threads of a block make an access at which offsets, found by walking them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/events.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// An offset, and the least and the greatest of the threads that may have it, counted along the
// block.
struct Spot {
  int64_t offset;
  int first_thread;
  int last_thread;
};

// Each execution of an access is at `common + shift` plus the offset of one of `spots`.
struct Spread {
  Expr common;  // It is the same in all the threads and trips of a block, and has no constant.
  int64_t shift = 0;
  const std::vector<Spot>* spots = nullptr;  // By offset. Null if there are too many to walk.
};

class ThreadSpots {
 public:
  ThreadSpots(const TracedLaunch& launch, const std::vector<const Access*>& accesses);

  // For one of those accesses, in these trips. The result's spots last as long as this does.
  Spread Of(const Access& access, const Substitution& trips);

 private:
  template <typename Value>
  using ByExpr = std::map<Expr, Value, ExprOrder>;

  // An offset, less its constant, in two parts.
  struct Parts {
    Expr common;
    Expr own;
  };

  const Parts& PartsOf(const Expr& terms);
  const std::optional<std::vector<Spot>>& SpotsOf(const Expr& own, const Expr& guard);
  std::optional<std::vector<Spot>> Walk(const Expr& own, const Expr& guard);

  const Trace& trace_;
  Expr thread_;
  SecondThread other_;  // Another thread of the block, in other trips.
  int64_t budget_;
  ByExpr<Parts> parts_;
  ByExpr<ByExpr<Expr>> loosened_;                           // By own part and guard.
  ByExpr<ByExpr<std::optional<std::vector<Spot>>>> walks_;  // By own part and loosened guard.
};

}  // namespace doorbell::verify
