// What nvcc makes of fences, flags, locks and cooperative groups, run under the monitor.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fixtures/pipeline.h"
#include "fixtures/tools.h"
#include "sim/core/fault.h"
#include "sim/core/memory.h"
#include "sim/core/options.h"
#include "sim/machine/gpu.h"
#include "sim/monitor/monitor.h"

namespace doorbell::sim {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;

enum Flaw { kNoFlaw, kNoRelease, kNoAcquire, kNoBarrier };  // As in the kernels.

constexpr std::string_view kRight = "x[0] = 192";  // One for each thread.

class Synchronisation : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { DOORBELL_NEED_TOOL("CUDA_HOME"); }

  // A test's kernels are each read once.
  const Program& ProgramOf(const std::string& kernel) {
    if (!programs_.contains(kernel)) {
      programs_.emplace(kernel, ParsePlan("synchronisation.plan", fmt::format(R"(target {0}
          state x : i32[256]
          kernel {1}(x: i32*) from "testdata/synchronisation.cu"
          {1}<<<3, 64>>>(x))",
                                                                              GetParam(), kernel)));
    }
    return programs_.at(kernel);
  }

  // The fault's message, or else x[0].
  std::string Run(const std::string& kernel, Flaw flaw = kNoFlaw) {
    const Build build = fixtures::UnprovedBuildOf(ProgramOf(kernel));
    const PlacedBuffer& x = build.manifest.buffers.at(0);
    Memory memory(build.manifest);
    Store<int32_t>(&memory.Of(x)[4 * 31], flaw);
    DecodedBuild decoded(build, options_.simd);
    monitor_.BeginLaunch({{x.region(), false, "x"}}, build.manifest.kernels.at(0).shared_bytes,
                         checks_);
    try {
      Submit(decoded, memory, monitor_, options_);
    } catch (const Fault& fault) {
      return fault.what();
    }
    x_.assign(memory.Of(x).begin(), memory.Of(x).end());
    return fmt::format("x[0] = {}", Load<int32_t>(x_.data()));
  }

  // With steps, without them, and in other orders.
  void ExpectRaceOnlyWith(const std::string& kernel, const std::vector<Flaw>& flaws) {
    for (const std::optional<Simd> simd : {std::optional(Simd::kNone), std::optional<Simd>()}) {
      options_.simd = simd;
      EXPECT_EQ(Run(kernel), kRight);
      for (const Flaw flaw : flaws) EXPECT_THAT(Run(kernel, flaw), EndsWith("(race)")) << flaw;
    }
    for (const uint32_t seed : {1, 2}) {
      options_.order_seed = seed;
      EXPECT_EQ(Run(kernel), kRight) << seed;
    }
    options_.order_seed.reset();
  }

  Checks checks_{.race = true, .barrier = true, .tolerates_unwritten_shared = true};
  Options options_;
  Monitor monitor_;
  Bytes x_;
  std::map<std::string, Program> programs_;
};

INSTANTIATE_TEST_SUITE_P(Targets, Synchronisation, testing::Values("sm_86", "sm_90"));

TEST_P(Synchronisation, TheLastBlockNeedsAFenceOnEachSide) {
  ExpectRaceOnlyWith("last_block", {kNoRelease, kNoAcquire, kNoBarrier});
  EXPECT_THAT(
      Run("last_block", kNoAcquire),
      ContainsRegex(R"(block \(2, 0, 0\).* thread 0 reads .* thread 0 of block \(0, 0, 0)"));
}

TEST_P(Synchronisation, TheClassicLastBlockIsToleratedWithItsOneFence) {
  checks_.tolerates_missing_fences = true;
  EXPECT_EQ(Run("last_block", kNoAcquire), kRight);
  ExpectRaceOnlyWith("last_block", {kNoRelease, kNoBarrier});
  // These readers have never fenced.
  ExpectRaceOnlyWith("look_back", {kNoRelease, kNoAcquire});
}

TEST_P(Synchronisation, WorkInPlaceIsToleratedWithFlagsAlone) {
  EXPECT_THAT(Run("in_place"), EndsWith("(race)"));
  checks_.tolerates_missing_fences = true;
  ExpectRaceOnlyWith("in_place", {kNoRelease, kNoBarrier});
}

TEST_P(Synchronisation, ALockNeedsBothFences) {
  ExpectRaceOnlyWith("lock", {kNoRelease, kNoAcquire});
}

TEST_P(Synchronisation, ReleasesAndAcquiresPassDataAlong) {
  ExpectRaceOnlyWith("look_back", {kNoRelease, kNoAcquire});
}

TEST_P(Synchronisation, AGridSyncNeedsACooperativeLaunch) {
  EXPECT_THAT(Run("grid_sync"), HasSubstr("the kernel traps"));
  options_.is_cooperative = true;
  ExpectRaceOnlyWith("grid_sync", {kNoBarrier});
}

TEST_P(Synchronisation, NoProofRestsOnAMissingWorkspace) {
  const verify::Claims claims = fixtures::ClaimsOf(ProgramOf("grid_sync"));
  EXPECT_NE(Verify(claims, {.solver_budget = 1000}).verdict, Verdict::kProved);
}

TEST_P(Synchronisation, TilesOrderOnlyTheirOwnThreads) {
  ExpectRaceOnlyWith("two_warp_tile", {kNoBarrier});
  ExpectRaceOnlyWith("half_warp_tile", {kNoBarrier});
}

TEST_P(Synchronisation, ASharedFlagNeedsAFenceBeforeIt) {
  ExpectRaceOnlyWith("shared_flag", {kNoRelease});
}

TEST_P(Synchronisation, ACooperativeBlockMayWaitForALaterOne) {
  options_.is_cooperative = true;
  ExpectRaceOnlyWith("wait_for_last_block", {});
}

TEST_P(Synchronisation, AnyOtherBlockWaitsForALaterOneInVain) {
  EXPECT_THAT(Run("wait_for_last_block"),
              ContainsRegex(R"(block \(0, 0, 0\), warp 0, .* waits for ever .* cooperative)"));
}

TEST_P(Synchronisation, EqualStoresDoNotRaceWithEachOther) {
  ExpectRaceOnlyWith("equal_stores", {kNoRelease, kNoAcquire});
}

TEST_P(Synchronisation, OtherPoisonShowsWhetherUnwrittenSharedMemoryMatters) {
  for (const Flaw flaw : {kNoFlaw, kNoRelease}) {
    options_.shared_poison.reset();
    EXPECT_EQ(Run("ragged_tile", flaw), "x[0] = 0");
    const Fault read = monitor_.first_unwritten_shared().value();
    EXPECT_THAT(read.what(), ContainsRegex(R"(block \(0, 0, 0\), warp 1, .* thread 32 reads)"));
    EXPECT_TRUE(read.code_offset);
    const Bytes first = x_;
    options_.shared_poison = 0x5a;
    Run("ragged_tile", flaw);
    EXPECT_EQ(x_ == first, flaw == kNoFlaw);
  }
  checks_.tolerates_unwritten_shared = false;
  EXPECT_THAT(Run("ragged_tile"), EndsWith("(initialized)"));
}

}  // namespace
}  // namespace doorbell::sim
