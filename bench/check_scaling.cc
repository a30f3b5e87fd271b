// What a proof costs as trip counts grow. Each figure is a ratio to the same plan at 16
// iterations, measured in the same run.
#include <benchmark/benchmark.h>

#include <cmath>
#include <map>

#include "bench/figure.h"
#include "compiler/doorbell.h"

namespace doorbell {
namespace {

// N * N iterations each.
const std::map<std::string, std::string> kPlans = {
    {"fill", R"(const N = 1
        state rows : f32[2 * N - 1, 64]
        for i in 0..N { for j in 0..N { fill(rows[i + N - 1 - j], 1.0) } })"},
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
        })"},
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
  for (const auto& [name, plan] : doorbell::kPlans) {
    for (const std::string n : {"4", "1 << 20"}) {
      benchmark::RegisterBenchmark((name + n).c_str(), doorbell::Prove, plan, n)
          ->Unit(benchmark::kMillisecond)
          ->MinTime(0.3)
          ->Repetitions(5);
    }
  }
  doorbell::BestTimes times;
  benchmark::RunSpecifiedBenchmarks(&times);
  for (const auto& [name, plan] : doorbell::kPlans) {
    const double few = times.Milliseconds(name + "4");
    const double many = times.Milliseconds(name + "1 << 20");
    doorbell::bench::PrintFigure(name + ": 2^40 iterations / 16", many / few, "",
                                 fmt::format("{:.1f} ms, {:.1f} ms", many, few));
  }
}
