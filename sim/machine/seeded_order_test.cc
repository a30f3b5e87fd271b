// Hand-written kernels that the default order lets through, each beside its repair.
#include "sim/machine/seeded_order.h"

#include <gmock/gmock.h>

#include <fstream>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fixtures/pipeline.h"

namespace doorbell::sim {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint32_t kSeeds = 24;

// One block, under the whole monitor. R0 holds the thread, R7 four times that, and P0 whether it
// is below 16. Each thread's shared word holds its number. At the end each stores R4 in y.
Build BuildAround(std::string_view body, int threads = 32) {
  std::ofstream(testing::TempDir() + "/order.sass") << fmt::format(R"(.kernel k
      .param 8
      .shared 256
      S2R R0, SR_TID.X
      ULDC.64 UR4, c[0x0][0x118]
      MOV R4, 0x4
      IMAD R7, R0, R4, RZ
      IMAD.WIDE R2, R0, R4, c[0x0][0x160]
      ISETP.LT.AND P0, PT, R0, 0x10, PT
      STS [R7], R0
      BAR.SYNC 0x0
      {}
      STG.E [R2.64], R4
      EXIT)",
                                                                   body);
  Build build = fixtures::UnprovedBuildOf(ParsePlan(
      testing::TempDir() + "/order.plan",
      fmt::format("state y : i32[64]\nkernel k(y: i32*) from \"order.sass\"\nk<<<1, {}>>>(y)",
                  threads)));
  build.manifest.verdict = Verdict::kUnknown;
  return build;
}

std::vector<uint32_t> ResultOfRun(const Build& build, std::optional<uint32_t> seed) {
  Simulator gpu(build, {.order_seed = seed});
  gpu.Run();
  return fixtures::ValuesOf<uint32_t>(gpu.Read("y"));
}

// Over all the seeds. The default order must not fault.
std::set<FaultKind> SeededFaults(std::string_view body) {
  const Build build = BuildAround(body);
  EXPECT_NO_THROW(ResultOfRun(build, std::nullopt));
  std::set<FaultKind> kinds;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    try {
      ResultOfRun(build, seed);
    } catch (const Fault& fault) {
      kinds.insert(fault.kind());
    }
  }
  return kinds;
}

// What thread 0 stores, over all the seeds.
std::set<uint32_t> SeededResults(const Build& build) {
  std::set<uint32_t> results;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) results.insert(ResultOfRun(build, seed)[0]);
  return results;
}

// The halves of the warp branch apart, and then come to `rest`.
std::string AfterParting(std::string_view rest, std::string_view upper_half = "MOV R9, RZ") {
  return fmt::format("BSSY B0, joined\n@P0 BRA joined\n{}\njoined:\n{}", upper_half, rest);
}

constexpr std::string_view kShuffleHalves = "SHFL.BFLY PT, R4, R0, 0x10, 0x1f";

TEST(SeededOrder, KeepsGroupsApartUntilTheyAreGathered) {
  for (const std::string_view needs_all :
       {kShuffleHalves, std::string_view("MOVM.16.MT88 R4, R0")}) {
    EXPECT_THAT(SeededFaults(AfterParting(needs_all)), ElementsAre(FaultKind::kBarrier));
    for (const std::string_view gather : {"BSYNC B0", "WARPSYNC 0xffffffff", "BAR.SYNC 0x0"}) {
      EXPECT_THAT(SeededFaults(AfterParting(fmt::format("{}\n{}", gather, needs_all))), IsEmpty());
    }
  }
}

TEST(SeededOrder, MergesGroupsOnlySometimes) {
  const Build build = BuildAround(AfterParting("VOTE.ANY R4, PT, PT"));
  std::set<uint32_t> ballots;
  for (uint32_t seed = 0; seed < 10 * kSeeds && ballots.size() < 2; ++seed) {
    ballots.insert(ResultOfRun(build, seed)[0]);
  }
  EXPECT_THAT(ballots, ElementsAre(0xffff, 0xffffffff));
}

TEST(SeededOrder, PartsNoLanesThatGoTheSameWay) {
  EXPECT_THAT(SeededFaults(fmt::format("@P0 BSSY B0, next\n@P0 YIELD\nnext:\n{}", kShuffleHalves)),
              IsEmpty());
}

TEST(SeededOrder, ShowsThatANopDoesNotOrderASplitWarp) {
  const std::string exchange =
      "STS [R7], R0\nNOP\nLOP3.LUT R5, R7, 0x40, RZ, 0x3c, !PT\nLDS R4, [R5]";
  EXPECT_THAT(SeededFaults(AfterParting(exchange)), ElementsAre(FaultKind::kRace));
  EXPECT_THAT(SeededFaults(AfterParting("BSYNC B0\n" + exchange)), IsEmpty());
}

TEST(SeededOrder, MayOpenABsyncWithoutLanesThatYield) {
  const auto faults = [](std::string_view gather) {
    return SeededFaults(AfterParting(fmt::format("{}\n{}", gather, kShuffleHalves), "YIELD"));
  };
  EXPECT_THAT(faults("BSYNC B0"), ElementsAre(FaultKind::kBarrier));
  EXPECT_THAT(faults("BSYNC B0\nWARPSYNC 0xffffffff"), IsEmpty());
}

TEST(SeededOrder, LetsOneSideSpoilTheOthersUniformRegister) {
  const auto faults = [](std::string_view reload) {
    return SeededFaults(fmt::format(R"(UMOV UR8, URZ
        @P0 BRA other
        {}
        MOV R9, RZ
        LDS R4, [R7+UR8]
        EXIT
        other:
        UMOV UR8, 0x10000)",
                                    reload));
  };
  EXPECT_THAT(faults(""), ElementsAre(FaultKind::kUnmapped));
  // Between a group's own write and its read, no other group runs.
  EXPECT_THAT(faults("UMOV UR8, URZ"), IsEmpty());
}

TEST(SeededOrder, VariesWhichLaneAndWarpGoesFirst) {
  const std::string take_ticket = "MOV R5, 0x1\nATOMS.ADD R4, [RZ], R5";
  const Build one_warp = BuildAround(take_ticket);
  EXPECT_EQ(ResultOfRun(one_warp, std::nullopt)[0], 0);
  EXPECT_GT(SeededResults(one_warp).size(), 8);
  const std::set<uint32_t> tickets = SeededResults(BuildAround(take_ticket, 64));
  EXPECT_LT(*tickets.begin(), 32);
  EXPECT_GE(*tickets.rbegin(), 32);
  EXPECT_EQ(ResultOfRun(one_warp, 5), ResultOfRun(one_warp, 5));
}

TEST(SeededOrder, LandsACopyEarlyOrLate) {
  Build build = BuildAround("MOV R4, 0x7\nSTS [R7], R4\nLDGSTS.E [R7], [R2.64]\nLDS R4, [R7]");
  build.manifest.verdict = Verdict::kProved;  // Or the monitor would stop at the race.
  EXPECT_EQ(ResultOfRun(build, std::nullopt)[0], 7);
  EXPECT_THAT(SeededResults(build), ElementsAre(0, 7));
}

TEST(SeededOrder, StarvesNoGroupThatAnotherSpinsFor) {
  // The lower half holds a uniform register all the while.
  EXPECT_THAT(SeededResults(BuildAround(R"(@P0 BRA spin
      MOV R5, 0x9
      ATOMS.EXCH RZ, [RZ], R5
      EXIT
      spin:
      UMOV UR8, 0x9
      again:
      ATOMS.OR R4, [RZ], RZ
      ISETP.NE.AND P1, PT, R4, UR8, PT
      @P1 BRA again)")),
              ElementsAre(9));
}

}  // namespace
}  // namespace doorbell::sim
