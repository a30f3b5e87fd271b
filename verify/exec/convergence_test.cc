#include "verify/exec/convergence.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class TwoWarps : public testing::Test {
 protected:
  // The lanes after both sides of a branch on `test`. `on_one_side` is done on the side where it
  // holds.
  Convergence::Lanes AfterBranch(
      Convergence::Lanes lanes, const Expr& test,
      const std::function<void(Convergence::Lanes&)>& on_one_side = [](auto&) {}) {
    Convergence::Lanes other = lanes;
    on_one_side(other);
    convergence_.Join(lanes, other, test);
    return lanes;
  }

  Convergence::Lanes Opened(Convergence::Lanes lanes = {}) {
    convergence_.Open(lanes, 0, PathConditions::kAlways);
    return lanes;
  }

  Convergence::Lanes Awaited(Convergence::Lanes lanes) {
    convergence_.Await(lanes, 0, PathConditions::kAlways);
    return lanes;
  }

  Trace trace_{ThreadsOf({1, 1, 1}, {64, 1, 1}, {1, 1, 1})};
  OpaqueValues opaque_{trace_};
  PathConditions paths_;
  Convergence convergence_{paths_, opaque_};
  Expr thread_ = trace_.threads.ids.thread[0];
  Expr is_odd_ = Equal(thread_ % 2, 1);
  Expr is_low_lane_ = Less(thread_ % 32, 5);
};

TEST_F(TwoWarps, OnlyABranchThatDiffersByLanePartsThem) {
  EXPECT_THAT(AfterBranch({}, Equal(thread_ / 32, 1)).causes(), IsEmpty());
  EXPECT_THAT(AfterBranch({}, is_odd_).causes(), ElementsAre(is_odd_));
}

TEST_F(TwoWarps, ABsyncGathersOnlyThoseThatWereTogetherAtItsBssy) {
  EXPECT_THAT(Awaited(AfterBranch(Opened(), is_odd_)).causes(), IsEmpty());
  EXPECT_THAT(Awaited(AfterBranch(Opened(AfterBranch({}, is_low_lane_)), is_odd_)).causes(),
              ElementsAre(is_low_lane_));
  EXPECT_THAT(Awaited(AfterBranch({}, is_odd_)).causes(), ElementsAre(is_odd_));
}

TEST_F(TwoWarps, ABsyncGathersNobodyOnceOneSideHasLeftIt) {
  const PathConditions::Id odd = paths_.Where(is_odd_);
  EXPECT_TRUE(Awaited(AfterBranch(Opened(), is_odd_, [&](auto& lanes) {
                convergence_.Yield(lanes, odd);
              })).MayBeApart());
  EXPECT_TRUE(Awaited(AfterBranch(Opened(), is_odd_, [&](auto& lanes) {
                convergence_.Break(lanes, 0, odd);
              })).MayBeApart());
  EXPECT_TRUE(Awaited(AfterBranch(Opened(), is_odd_, [&](auto& lanes) {
                convergence_.Open(lanes, 0, odd);
              })).MayBeApart());
  EXPECT_FALSE(Awaited(AfterBranch(Opened(), is_odd_, [&](auto& lanes) {
                 convergence_.Break(lanes, 1, odd);
               })).MayBeApart());
}

TEST_F(TwoWarps, LanesWithDifferentMasksStayApart) {
  const Expr mask = Select(is_odd_, 0xaaaaaaaa, 0x55555555);
  Convergence::Lanes lanes = AfterBranch({}, is_low_lane_);
  convergence_.AwaitMask(lanes, UINT32_MAX, {}, /*guard=*/is_low_lane_);
  EXPECT_THAT(lanes.causes(), ElementsAre(is_low_lane_));
  convergence_.AwaitMask(lanes, mask, {mask}, /*guard=*/1);
  EXPECT_THAT(lanes.causes(), ElementsAre(mask));
}

TEST_F(TwoWarps, ALaneThatTouchesMemoryOnItsWayOutIsStillBusy) {
  const PathConditions::Id leaving = paths_.Where(is_odd_);
  EXPECT_FALSE(convergence_.HasEveryBusyLane({}, paths_.Unless(leaving)));
  convergence_.NoteExit(leaving);
  EXPECT_TRUE(convergence_.HasEveryBusyLane({}, paths_.Unless(leaving)));
  convergence_.NoteAccess(leaving);
  EXPECT_FALSE(convergence_.HasEveryBusyLane({}, paths_.Unless(leaving)));
}

}  // namespace
}  // namespace doorbell::verify
