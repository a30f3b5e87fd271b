// What it costs to prove users' kernels, nvcc's time apart. Run it from the repository's root.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <regex>

#include "base/files.h"
#include "bench/figure.h"
#include "compiler/doorbell.h"

namespace doorbell {
namespace {

// The best of three, or of fewer where it is slow. Nothing unless the plan is proved.
std::optional<double> SecondsToProve(const Program& program) {
  double best = INFINITY;
  for (int run = 0; run < 3 && (run == 0 || best < 0.1); ++run) {
    Verdict verdict = Verdict::kUnknown;
    best = std::min(
        best, bench::BestOf(1, [&] { verdict = Check(program, {.threads = 1}).verdict; }).wall);
    if (verdict != Verdict::kProved) return std::nullopt;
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

// No two have the same size, so none can use another's proof.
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

void Measure(const std::string& target) {
  const Overrides overrides{.target = target};
  std::vector<double> seconds;
  std::vector<double> ratios;
  for (const auto& entry : std::filesystem::directory_iterator("testdata/plans/kernels")) {
    const std::optional<double> plain = SecondsToProve(LoadPlan(entry.path(), overrides));
    if (!plain) throw Error(entry.path().string() + " is not proved");
    seconds.push_back(*plain);
    if (const auto larger = SecondsWhenLarger(entry.path(), overrides)) {
      ratios.push_back(*larger / *plain);
    }
  }
  std::ranges::sort(seconds);
  std::ranges::sort(ratios);
  bench::PrintFigure(target + ": median seconds for a kernel's plan", seconds[seconds.size() / 2],
                     "< 1",
                     fmt::format("{} plans; slowest {:.2f} s", seconds.size(), seconds.back()));
  bench::PrintFigure(
      target + ": 1,000 times larger / as written, at worst", ratios.back(), "<= 3",
      fmt::format("{} plans; median {:.2f}", ratios.size(), ratios[ratios.size() / 2]));
  const double few = SecondsForDistinctLaunches(50, overrides);
  const double many = SecondsForDistinctLaunches(500, overrides);
  bench::PrintFigure(target + ": 500 distinct launches / 50", many / few, "<= 12",
                     fmt::format("{:.2f} s, {:.2f} s", many, few));
}

}  // namespace
}  // namespace doorbell

int main() {
  try {
    for (const char* target : {"sm_86", "sm_90"}) doorbell::Measure(target);
  } catch (const doorbell::Error& error) {
    fmt::print(stderr, "{}", error.Render());
    return 2;
  }
}
