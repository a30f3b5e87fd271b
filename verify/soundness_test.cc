// Verdicts on random kernels, as nvcc compiles them, against runs under the simulator's monitor.
#include <algorithm>

#include "fixtures/pipeline.h"
#include "fixtures/property.h"
#include "fixtures/random_cubins.h"
#include "fixtures/random_kernel.h"
#include "fixtures/tools.h"

namespace doorbell::verify {
namespace {

using fixtures::PickInt;

constexpr unsigned kSmallBudget = 100'000;

// The first fault of a run, or nothing. An unproved build is watched for races too.
std::string FaultOf(const Program& program) {
  Build build = fixtures::UnprovedBuildOf(program);
  build.manifest.verdict = Verdict::kUnknown;
  Simulator gpu(std::move(build));
  gpu.FillRandomly(PickInt(0, 1000));
  try {
    gpu.Run();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

TEST(RandomKernels, GetTheVerdictOfTheirRun) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const rc::detail::TestParams& params = rc::detail::configuration().testParams;
  const std::vector<fixtures::RandomCubin> cubins = fixtures::CompileRandomKernels(
      testing::TempDir(), params.seed, std::clamp(params.maxSuccess / 40, 24, 1000));
  std::map<Verdict, int> counts;
  EXPECT_TRUE(rc::check([&] {
    const fixtures::RandomCubin& cubin = cubins[PickInt(0, static_cast<int>(cubins.size()) - 1)];
    const fixtures::RandomLaunches launches = fixtures::MakeRandomLaunches(cubin.path, PickInt);
    const std::string plan = fmt::format("target {}\n{}", cubin.target, launches.plan);
    const Program program = ParsePlan("random.plan", plan);
    const Verification result = Verify(fixtures::ClaimsOf(program), kSmallBudget);
    const std::string fault = FaultOf(program);
    RC_LOG() << cubin.kernel.source << plan << fixtures::Messages(result) << "\n" << fault;
    ++counts[result.verdict];
    if (result.verdict == Verdict::kProved) RC_ASSERT(fault.empty());
    // A barrier that only some lanes reach is undefined, and the run may happen to get through it.
    // Nor can the monitor tell an overrun of one slice from a fair access to another.
    const bool must_fault = std::ranges::any_of(result.obligations, [&](const Obligation& one) {
      return one.verdict == Verdict::kRefuted && one.kind != ObligationKind::kBarrier &&
             !(one.kind == ObligationKind::kBounds && launches.pointers_alias);
    });
    if (must_fault && !cubin.kernel.follows_loaded_values) {
      RC_ASSERT(!fault.empty());
    }
  }));
  for (const auto& [verdict, count] : counts) fmt::print("{} {}\n", count, NameOf(verdict));
  EXPECT_GT(counts[Verdict::kProved], params.maxSuccess / 10);
  EXPECT_GT(counts[Verdict::kRefuted], params.maxSuccess / 10);
}

}  // namespace
}  // namespace doorbell::verify
