// Verdicts on random kernels, against runs under the simulator's monitor in several orders.
//
// RC_PARAMS gives the seed, and its max_success scales the number of cases, which differs from test
// to test.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "fixtures/pipeline.h"
#include "fixtures/property.h"
#include "fixtures/random_arithmetic.h"
#include "fixtures/random_coverage.h"
#include "fixtures/random_cubins.h"
#include "fixtures/random_divergence.h"
#include "fixtures/random_kernel.h"
#include "fixtures/random_loads.h"
#include "fixtures/random_loops.h"
#include "fixtures/random_ordering.h"
#include "fixtures/random_owners.h"
#include "fixtures/random_sass.h"
#include "fixtures/random_strides.h"
#include "fixtures/random_warps.h"
#include "fixtures/tools.h"

namespace doorbell::verify {
namespace {

using fixtures::RandomCubin;
using fixtures::RandomKernel;
using fixtures::RandomLaunches;

constexpr unsigned kSmallBudget = 100'000;
// A proved plan is run in so many seeded orders, after the default one.
constexpr int kOrders = 4;
// A refuted plan gets so many runs, each with other inputs, in which to fault.
constexpr int kTries = 12;

const rc::detail::TestParams& Params() { return rc::detail::configuration().testParams; }

// Each seed has its own, so that a long run can be split over processes.
std::string ScratchDirectory() {
  std::string path = fmt::format("{}/soundness_{}", testing::TempDir(), Params().seed);
  std::filesystem::create_directories(path);
  return path;
}

struct RunOutcome {
  std::string fault;           // Empty if there was none.
  std::vector<Bytes> results;  // Each state and output.
};

RunOutcome RunOnce(const Build& build, int input_seed, std::optional<uint32_t> order_seed) {
  Simulator gpu(build, {.order_seed = order_seed});
  gpu.FillRandomly(input_seed);
  RunOutcome outcome;
  try {
    gpu.Run();
  } catch (const Fault& fault) {
    return {fault.what()};
  }
  for (const PlacedBuffer& placed : build.manifest.buffers) {
    if (placed.buffer.role != Role::kState && placed.buffer.role != Role::kOutput) continue;
    outcome.results.push_back(gpu.Read(placed.buffer.name).data);
  }
  return outcome;
}

// Whether the monitor is sure to see this failure, in a kernel that does the same on any input.
bool MustFault(const Obligation& obligation, const RandomLaunches& launches) {
  // A barrier that only some lanes reach is undefined, and a run may get through it.
  if (obligation.kind == ObligationKind::kBarrier) return false;
  // The monitor cannot tell an overrun of one slice from a fair access to another.
  if (obligation.kind == ObligationKind::kBounds && launches.pointers_alias) return false;
  return obligation.verdict == Verdict::kRefuted;
}

class RandomKernels : public testing::Test {
 protected:
  // A long run goes on past its first disagreements, to show whether they are of one kind.
  static bool HasFailedOften() {
    return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count() >=
           10;
  }

  // Judges `cases` launches of `kernels` kernels that nvcc compiles.
  void JudgeCompiled(const fixtures::KernelMaker& make_kernel, int kernels,
                     decltype(fixtures::MakeRandomLaunches) make_launches, int cases) {
    const std::vector<RandomCubin> cubins =
        fixtures::CompileRandomKernels(ScratchDirectory(), make_kernel, pick_, kernels);
    for (int i = 0; i < cases && !HasFailedOften(); ++i) {
      const RandomCubin& cubin = cubins[i % cubins.size()];
      Judge(cubin.kernel, cubin.target, make_launches(cubin.path, pick_));
    }
  }

  void Judge(const RandomKernel& kernel, std::string_view target, const RandomLaunches& launches) {
    const std::string plan = fmt::format("target {}\n{}", target, launches.plan);
    SCOPED_TRACE(
        fmt::format("case {} of seed {}:\n{}\n{}", cases_++, Params().seed, kernel.source, plan));
    // Drawn whatever the verdict, so that a change to the verifier changes no later case.
    const int seed = pick_(0, 1'000'000);
    ASSERT_NO_THROW(JudgeProgram(ParsePlan("random.plan", plan), kernel, launches, seed));
  }

  // The shares keep the test from passing because nothing was proved, or nothing seen to fault.
  void ExpectHealthyShares() {
    fmt::print("{} cases: {} proved, {} refuted ({} of them seen to fault), {} unknown\n", cases_,
               counts_[Verdict::kProved], counts_[Verdict::kRefuted], confirmed_,
               counts_[Verdict::kUnknown]);
    EXPECT_GT(counts_[Verdict::kProved], cases_ / 10);
    EXPECT_GT(confirmed_, cases_ / 10);
  }

  std::mt19937_64 random_{Params().seed};
  const fixtures::Pick pick_ = [this](int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  };

 private:
  void JudgeProgram(const Program& program, const RandomKernel& kernel,
                    const RandomLaunches& launches, int seed) {
    const Verification verification =
        Verify(fixtures::ClaimsOf(program), {.solver_budget = kSmallBudget});
    ++counts_[verification.verdict];
    if (verification.verdict == Verdict::kUnknown) return;
    Build build = fixtures::UnprovedBuildOf(program);
    build.manifest.verdict = Verdict::kUnknown;  // The monitor then looks for everything.
    if (verification.verdict == Verdict::kProved) return ExpectNoFault(build, kernel, seed);
    if (FaultsInSomeRun(build, seed)) {
      ++confirmed_;
    } else if (!kernel.follows_loaded_values) {
      for (const Obligation& obligation : verification.obligations) {
        EXPECT_FALSE(MustFault(obligation, launches))
            << "refuted, but no run faults: " << obligation.message;
      }
    }
  }

  static void ExpectNoFault(const Build& build, const RandomKernel& kernel, int seed) {
    const RunOutcome usual = RunOnce(build, seed, std::nullopt);
    ASSERT_EQ(usual.fault, "") << "proved, but it faults in the default order";
    for (int order = seed; order < seed + kOrders; ++order) {
      const RunOutcome varied = RunOnce(build, seed, order);
      ASSERT_EQ(varied.fault, "") << "proved, but it faults with the order seed " << order;
      ASSERT_TRUE(kernel.depends_on_order || varied.results == usual.results)
          << "proved, but its results change with the order seed " << order;
    }
  }

  static bool FaultsInSomeRun(const Build& build, int seed) {
    for (int i = 0; i < kTries; ++i) {
      const auto order = i == 0 ? std::nullopt : std::optional<uint32_t>(seed + i);
      if (!RunOnce(build, seed + i, order).fault.empty()) return true;
    }
    return false;
  }

  int cases_ = 0;
  std::map<Verdict, int> counts_;
  int confirmed_ = 0;
};

TEST_F(RandomKernels, ThatIndexMemoryGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess;
  JudgeCompiled(fixtures::MakeRandomKernel, std::clamp(cases / 40, 24, 1000),
                fixtures::MakeRandomLaunches, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatLoopUnevenlyGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess;
  JudgeCompiled(fixtures::MakeLoopingKernel, std::clamp(cases / 8, 20, 1000),
                fixtures::MakeLoopingLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatCoverMemoryGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess / 3;
  JudgeCompiled(fixtures::MakeCoveringKernel, std::clamp(cases / 8, 16, 1000),
                fixtures::MakeCoveringLaunches, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatDivideMaskAndConvertGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = 3 * Params().maxSuccess;
  JudgeCompiled(fixtures::MakeArithmeticKernel, std::clamp(cases / 25, 12, 1000),
                fixtures::MakeArithmeticLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, WhoseBytesMayHaveOneOwnerGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess / 2;
  JudgeCompiled(fixtures::MakeOwnersKernel, std::clamp(cases / 6, 12, 1000),
                fixtures::MakeOwnersLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatDivergeGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = 3 * Params().maxSuccess;
  JudgeCompiled(fixtures::MakeDivergentKernel, std::clamp(cases / 10, 24, 1000),
                fixtures::MakeDivergentLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatIndexByLoadedValuesGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess;
  JudgeCompiled(fixtures::MakeLoadingKernel, std::clamp(cases / 5, 24, 1000),
                fixtures::MakeLoadingLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, WhoseStrideChangesGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess / 5;
  JudgeCompiled(fixtures::MakeStridedKernel, 8, fixtures::MakeStridedLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatMeetInMemoryGetTheVerdictOfTheirRuns) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const int cases = Params().maxSuccess;
  JudgeCompiled(fixtures::MakeOrderingKernel, std::clamp(cases / 10, 16, 1000),
                fixtures::MakeOrderingLaunch, cases);
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatDivergeInSassGetTheVerdictOfTheirRuns) {
  const std::string path = ScratchDirectory() + "/random.sass";
  for (int i = 0; i < 7 * Params().maxSuccess && !HasFailedOften(); ++i) {
    const RandomKernel kernel = fixtures::MakeRandomSass(pick_);
    std::ofstream(path) << kernel.source;
    Judge(kernel, "sm_86", fixtures::MakeSassLaunch(path, pick_));
  }
  ExpectHealthyShares();
}

TEST_F(RandomKernels, ThatMeetInPartsGetTheVerdictOfTheirRuns) {
  const std::string path = ScratchDirectory() + "/warps.sass";
  for (int i = 0; i < 5 * Params().maxSuccess && !HasFailedOften(); ++i) {
    const RandomKernel kernel = fixtures::MakeWarpKernel(pick_);
    std::ofstream(path) << kernel.source;
    Judge(kernel, "sm_86", fixtures::MakeWarpLaunch(path, pick_));
  }
  ExpectHealthyShares();
}

}  // namespace
}  // namespace doorbell::verify
