// What it costs to prove users' kernels, nvcc's time apart. Run it from the repository's root:
//
//   kernel_proofs TARGET PLAN...
#include <algorithm>
#include <chrono>
#include <cmath>
#include <regex>

#include "base/files.h"
#include "compiler/doorbell.h"

namespace doorbell {
namespace {

// The best of three, or of fewer where it is slow. Nothing unless the plan is proved.
std::optional<double> SecondsToProve(const Program& program) {
  double best = INFINITY;
  for (int run = 0; run < 3 && (run == 0 || best < 0.1); ++run) {
    const auto start = std::chrono::steady_clock::now();
    if (Check(program).verdict != Verdict::kProved) return std::nullopt;
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// Its first constant, which sizes its buffers and grids, a thousand times larger.
std::optional<double> SecondsWhenLarger(const std::string& path, Overrides overrides) {
  const std::string text(AsText(ReadFile(path, kPlanBytesLimit)));
  std::smatch first;
  if (!std::regex_search(text, first, std::regex(R"(\nconst (\w+) = (\d+))"))) return std::nullopt;
  overrides.constants = {{first[1], first.str(2) + "000"}};
  try {
    return SecondsToProve(LoadPlan(path, overrides));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// No two have the same size, so none can use another's summary.
double SecondsForDistinctLaunches(int count, const Overrides& overrides) {
  std::string plan = R"(input x : f32[65536]
      state y : f32[65536]
      kernel saxpy(n: i32, a: f32, x: const f32*, y: f32*) from "testdata/kernels/saxpy.cu")";
  for (int i = 0; i < count; ++i) {
    plan += fmt::format("\nsaxpy<<<cdiv({0}, 256), 256>>>({0}, 2.0, x[0..{0}], y[0..{0}])",
                        1000 + 37 * i);
  }
  return SecondsToProve(ParsePlan("bench.plan", plan, overrides)).value_or(NAN);
}

void PrintSpread(std::string_view what, std::vector<double> values) {
  if (values.empty()) return;
  std::ranges::sort(values);
  fmt::print("{} over {} plans: median {:.3f}, nine in ten within {:.3f}, largest {:.3f}\n", what,
             values.size(), values[values.size() / 2], values[values.size() * 9 / 10],
             values.back());
}

void Measure(const std::string& target, std::span<char*> paths) {
  const Overrides overrides{.target = target};
  std::vector<double> seconds;
  std::vector<double> ratios;
  for (const std::string path : paths) {
    const std::optional<double> plain = SecondsToProve(LoadPlan(path, overrides));
    const std::optional<double> larger = plain ? SecondsWhenLarger(path, overrides) : std::nullopt;
    if (plain) seconds.push_back(*plain);
    if (plain && larger) ratios.push_back(*larger / *plain);
    fmt::print("{:8.3f} s {:8.3f} s  {}\n", plain.value_or(NAN), larger.value_or(NAN), path);
  }
  PrintSpread("Seconds", seconds);
  PrintSpread("Ratio at 1,000 times the size", ratios);
  const double few = SecondsForDistinctLaunches(50, overrides);
  const double many = SecondsForDistinctLaunches(500, overrides);
  fmt::print("50 distinct launches take {:.3f} s, and 500 take {:.1f} times as long\n", few,
             many / few);
}

}  // namespace
}  // namespace doorbell

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "usage: kernel_proofs TARGET PLAN...\n");
    return 2;
  }
  try {
    doorbell::Measure(argv[1], std::span(argv, argc).subspan(2));
  } catch (const doorbell::Error& error) {
    fmt::print(stderr, "{}", error.Render());
    return 2;
  }
}
