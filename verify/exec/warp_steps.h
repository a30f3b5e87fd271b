// The instructions in which the lanes of a warp name or need each other: shuffles, votes,
// reductions, matrix products, WARPSYNC, BRA.DIV and BRA.CONV.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/ballots.h"
#include "verify/exec/thread.h"
#include "verify/trace/tiles.h"

namespace doorbell::verify {

// Each does the thread's instruction in hand. They throw Obstacle.
class WarpSteps {
 public:
  explicit WarpSteps(Thread& thread);

  // For sass::OpClass::kWarp.
  void Step(bool result_is_needed);
  // For an integer instruction. Returns false, having done nothing, unless it works on a mask.
  bool ComputeOnMask();
  void SyncWarp();

  struct Divergence {
    Expr is_diverged;
    // If set, where there is no divergence, lanes that agree on all of these are together.
    std::optional<std::vector<Expr>> groups;
  };
  // Unless it `is_sure`, a guard may fail in some lane, which counts as divergence.
  Divergence TestDivergence(bool is_sure);

 private:
  void Shuffle(bool result_is_needed);
  Expr ValueAt(const Expr& lane, const Expr& own, bool is_in_step);
  void Vote();
  void Match();
  void Reduce();
  // Who agrees on it is whoever is here together.
  Variable ResultForGroup(Interval range);
  // Whether the other lanes' `value` is this one's. A replay must ask the trace that it checks.
  bool LanesShare(const Expr& value);

  void NeedNamedLanes(const Expr& mask, bool needs_equal_masks);
  // Lanes give the same mask just where they agree on all of these.
  const std::vector<Expr>& GroupsOf(const Expr& mask);

  Thread& thread_;
  Tiles tiles_;
  Ballots ballots_;
  std::map<Expr, std::vector<Expr>, ExprOrder> groups_;
};

}  // namespace doorbell::verify
