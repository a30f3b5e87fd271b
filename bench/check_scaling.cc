// What a proof costs as trip counts grow. Each figure is a ratio to the same plan at 16
// iterations, measured in the same run.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "bench/figure.h"
#include "compiler/doorbell.h"

namespace doorbell {
namespace {

struct Case {
  std::string name;
  std::string plan;
  std::string small_n;  // The value of N that gives 16 iterations.
  std::string large_n;
  std::string iterations;  // At `large_n`.
  std::string target;
};

const std::vector<Case> kCases = {
    {"fill", R"(const N = 1
        state rows : f32[2 * N - 1, 64]
        for i in 0..N { for j in 0..N { fill(rows[i + N - 1 - j], 1.0) } })",
     "4", "1 << 20", "2^40"},
    {"dense", R"(const N = 1
        weight w : f16[N, 256, 256]
        input x : f32[N, 256, 256]
        output y : f32[N, 256, 256]
        temp h : f16[256, 256]
        for batch in 0..N {
          copy(y[batch], x[batch])
          for l in 0..N {
            cast(h, y[batch])
            gemm(y[batch], h, w[l])
          }
        })",
     "4", "1 << 20", "2^40"},
    {"growing grid", R"(const N = 1
        state y : f32[256]
        kernel saxpy(n: i32, a: f32, x: const f32*, y: f32*) from "testdata/kernels/saxpy.cu"
        for i in 0..N { saxpy<<<i + 1, 256>>>(256, 1.0, y, y) })",
     "16", "1 << 20", "2^20", "<= 3"},
    {"causal mask", R"(const N = 1
        input x : f32[N, N]
        output y : f32[N, N]
        for i in 0..N {
          copy(y[i, 0..i + 1], x[i, 0..i + 1])
          fill(y[i, i + 1..N], 0)
        })",
     "16", "4096", "4,096", "<= 3"},
};

void Prove(benchmark::State& state, const std::string& plan, const std::string& n) {
  while (state.KeepRunning()) {
    if (!Check(ParsePlan("bench.plan", plan, {{{"N", n}}})).verified) {
      state.SkipWithError("not proved");
    }
  }
}

// Keeps the best of each benchmark's repetitions.
class BestTimes : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration || run.error_occurred) continue;
      double& best = times_.try_emplace(run.run_name.function_name, INFINITY).first->second;
      best = std::min(best, run.GetAdjustedRealTime());
    }
  }
  double Milliseconds(const std::string& name) const {
    return times_.contains(name) ? times_.at(name) : NAN;
  }

 private:
  std::map<std::string, double> times_;
};

}  // namespace
}  // namespace doorbell

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  // One plan takes its kernel from the checkout.
  if (const char* root = std::getenv("BUILD_WORKSPACE_DIRECTORY")) {
    std::filesystem::current_path(root);
  }
  for (const doorbell::Case& one : doorbell::kCases) {
    for (const std::string& n : {one.small_n, one.large_n}) {
      benchmark::RegisterBenchmark((one.name + n).c_str(), doorbell::Prove, one.plan, n)
          ->Unit(benchmark::kMillisecond)
          ->MinTime(0.3)
          ->UseRealTime()
          ->Repetitions(5);
    }
  }
  doorbell::BestTimes times;
  benchmark::RunSpecifiedBenchmarks(&times);
  for (const doorbell::Case& one : doorbell::kCases) {
    const double few = times.Milliseconds(one.name + one.small_n);
    const double many = times.Milliseconds(one.name + one.large_n);
    doorbell::bench::PrintFigure(fmt::format("{}: {} iterations / 16", one.name, one.iterations),
                                 many / few, one.target,
                                 fmt::format("{:.1f} ms, {:.1f} ms", many, few));
  }
}
