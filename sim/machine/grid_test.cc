#include "sim/machine/grid.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <thread>

#include "fixtures/custom_kernel.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"

namespace doorbell::sim {
namespace {

using namespace sass;
using kernels::Assembler;

constexpr int kBlocks = 400;

// Blocks of one thread, which first idle for a while. R0 holds the block, and R2 points to its
// word.
Build BuildOf(int words, const std::function<void(Assembler&)>& body) {
  Assembler a;
  a.Mov(R(5), Imm(1000));
  const size_t top = a.Here();
  a.Add(R(5), R(5), Imm(-1));
  a.CompareSigned(P(0), R(5), kGt, kRz);
  a.BranchIf(P(0), top);
  a.Special(R(0), kCtaidX);
  a.Mov(R(2), Imm(4));
  a.WideMulAdd(R(2), R(0), R(2), a.Parameter(0));
  body(a);
  a.Exit();
  return fixtures::CustomLaunch(a.Finish(), {kBlocks, 1, 1}, {1, 1, 1})
      .Pointer("y", Role::kState, words)
      .UnprovedBuild();
}

void StoreBlock(Assembler& a) { a.Store(R(0), kB32, R(2)); }

struct ThreadsSeen {
  std::set<std::thread::id> working;
  ptrdiff_t most_alive = 0;  // One that is started need not get any work.
};

ThreadsSeen WatchThreads(Build build) {
  ThreadsSeen seen;
  const auto note = [&](double) {
    using Files = std::filesystem::directory_iterator;
    seen.working.insert(std::this_thread::get_id());
    seen.most_alive = std::max(seen.most_alive, std::distance(Files("/proc/self/task"), Files()));
  };
  Simulator(std::move(build), {.threads = 4, .progress = note}).Run();
  return seen;
}

TEST(Threads, ChangeNoResultOrProfile) {
  const Build build = fixtures::BuildOf(
      "input a : f16[512, 256]\noutput c : f32[512, 512]\ngemm(c, a, a)", /*profile=*/true);
  const auto run = [&](int threads) {
    Simulator gpu(build, {.threads = threads});
    gpu.FillRandomly(1);
    const SiteProfile profile = gpu.Run().at(0);
    return std::tuple(gpu.Read("c").data, profile.warp_instructions, profile.all,
                      profile.main_loop);
  };
  EXPECT_TRUE(run(1) == run(5));
}

TEST(Threads, ReportTheFirstBlockThatFaults) {
  for (const int threads : {1, 2, 7}) {
    Simulator gpu(BuildOf(301, StoreBlock), {.threads = threads});
    EXPECT_THAT(fixtures::ErrorOf([&] { gpu.Run(); }), testing::HasSubstr("block (301, 0, 0)"));
  }
}

TEST(Threads, AreUsedOnlyWhereOrderCannotMatter) {
  Build build = BuildOf(kBlocks, StoreBlock);
  EXPECT_GT(WatchThreads(build).most_alive, 1);
  build.manifest.sites[0].assumptions.push_back({ObligationKind::kBounds, "on trust"});
  EXPECT_EQ(WatchThreads(build).working.size(), 1);
  const auto add = [](Assembler& a) {
    a.Emit({.op = Op::kRed, .a = WithPart(R(2), kPair), .b = R(0), .descriptor = UR(4)});
  };
  EXPECT_EQ(WatchThreads(BuildOf(kBlocks, add)).working.size(), 1);
}

TEST(Progress, RisesToOne) {
  std::vector<double> shares;
  Simulator(BuildOf(kBlocks, StoreBlock),
            {.progress = [&](double share) { shares.push_back(share); }})
      .Run();
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.front(), 1.0 / kBlocks);
  EXPECT_EQ(shares.back(), 1);
}

}  // namespace
}  // namespace doorbell::sim
