// The built-in kernels: what the simulator counts, what their proofs cost, and, on a GPU, their
// speed.
#include "bench/figure.h"
#include "compiler/doorbell.h"
#include "tools/gpu/gpu_bench.h"

namespace doorbell::bench {
namespace {

constexpr const char* kBenchmarks = "tools/gpu/gpu_check_plans/benchmarks.plan";

struct GemmShape {
  int m, n, k;
};

constexpr std::array<GemmShape, 8> kReferenceShapes = {{{6144, 64, 1024},
                                                        {6144, 3072, 64},
                                                        {6144, 1024, 64},
                                                        {6144, 256, 1024},
                                                        {6144, 4096, 256},
                                                        {256, 256, 256},
                                                        {384, 640, 1024},
                                                        {384, 1024, 640}}};

struct Counted {
  std::string kernel;
  double proof_seconds;
  SiteProfile profile;
};

Counted CountLaunch(const std::string& plan) {
  const Program program = ParsePlan("bench.plan", plan);
  Report report;
  const double seconds = BestOf(1, [&] { report = Check(program); }).cpu;
  Simulator gpu(Emit(report.verified.value(), true));
  gpu.FillRandomly(1);
  return {program.images.at(0).name, seconds, gpu.Run().at(0)};
}

Counted CountGemm(const char* launch, const GemmShape& s) {
  return CountLaunch(fmt::format(
      "input a : f16[{0}, {2}]\ninput b : f16[{1}, {2}]\noutput c : f32[{0}, {1}]\n{3}(c, a, b)",
      s.m, s.n, s.k, launch));
}

double Over(uint64_t above, uint64_t below) {
  return static_cast<double>(above) / static_cast<double>(below);
}

void CountKernels() {
  uint64_t conflicts = 0;
  double coalescing = 0;
  double slowest_proof = 0;
  const auto note = [&](const Counted& counted) {
    const Counters& all = counted.profile.all;
    conflicts += all.bank_conflicts;
    coalescing = std::max(coalescing, Over(all.sectors, all.least_sectors));
    slowest_proof = std::max(slowest_proof, counted.proof_seconds);
  };
  for (const GemmShape& shape : kReferenceShapes) {
    const Counted tuned = CountGemm("gemm", shape);
    const Counters& loop = tuned.profile.main_loop;
    const std::string name = fmt::format("gemm {}x{}x{}", shape.m, shape.n, shape.k);
    note(tuned);
    PrintFigure(name + ": main loop's instructions / HMMA", Over(loop.instructions, loop.hmmas),
                "<= 2.5", tuned.kernel);
    if (shape.n != 4096) continue;
    const uint64_t ours = tuned.profile.all.load_bytes;
    const uint64_t peer = CountGemm("gemm_tile32", shape).profile.all.load_bytes;
    PrintFigure(name + ": bytes loaded / gemm_tile32's", Over(ours, peer), "<= 0.333",
                fmt::format("{} MiB, {} MiB", ours >> 20, peer >> 20));
  }
  for (const char* launch : {"cast(h, f)", "cast(f, h)", "copy(f, g)", "fill(h, 1.0)"}) {
    note(CountLaunch(fmt::format(
        "const N = 100003\nstate f : f32[N]\nstate g : f32[N]\nstate h : f16[N]\n{}", launch)));
  }
  PrintFigure("those, cast, copy and fill: bank conflicts", static_cast<double>(conflicts), "0");
  PrintFigure("those: sectors / least, at worst", coalescing, "1");
  PrintFigure("those: seconds to prove, at worst", slowest_proof);
}

}  // namespace
}  // namespace doorbell::bench

int main() {
  using namespace doorbell;
  bench::CountKernels();
  PrintGpuFigures([](const Target& target) {
    return Emit(
        Check(LoadPlan(bench::kBenchmarks, {.target = std::string(target.name)})).verified.value());
  });
}
