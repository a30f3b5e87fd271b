// What is saved by proving each distinct launch once, on all cores, and by keeping the results.
#include <cstdlib>
#include <filesystem>
#include <string>

#include "bench/figure.h"
#include "compiler/doorbell.h"

namespace doorbell {
namespace {

constexpr const char* kOneGemm = R"(input a : f16[1024, 1024]
    output c : f32[1024, 1024]
    gemm(c, a, a))";

// Reading the plan is part of it, since each choice of a tunable is read by itself.
double SecondsToCheck(const std::string& plan, const ProofOptions& options, int runs) {
  return bench::BestOf(
             runs,
             [&] {
               if (Check(ParsePlan("bench.plan", plan), options).verdict != Verdict::kProved) {
                 throw Error("a plan is not proved");
               }
             })
      .wall;
}

void PrintRatio(const std::string& name, double seconds, double baseline, const char* goal) {
  bench::PrintFigure(name, seconds / baseline, goal,
                     fmt::format("{:.3f} s, {:.3f} s", seconds, baseline));
}

void MeasureTunable() {
  std::string choices = "0";
  for (int value = 1; value < 16; ++value) choices += fmt::format(", {}", value);
  const std::string tuned = "tunable UNUSED = 0 in {" + choices + "}\n" + kOneGemm;
  PrintRatio("gemm with an unused tunable of 16 values / without", SecondsToCheck(tuned, {}, 5),
             SecondsToCheck(kOneGemm, {}, 5), "<= 1.2");
}

// No two have the same K.
void MeasureDistinctLaunches(const std::string& cache) {
  std::string plan;
  for (int i = 0; i < 50; ++i) {
    plan += fmt::format(
        "input a{0} : f16[256, {1}]\noutput c{0} : f32[256, 256]\ngemm(c{0}, a{0}, a{0})\n", i,
        64 * (i + 4));
  }
  const double alone = SecondsToCheck(plan, {.threads = 1}, 1);
  const double first = SecondsToCheck(plan, {.threads = 2, .cache_directory = cache}, 1);
  PrintRatio("50 distinct gemms on two threads / on one", first, alone, "< 1");
  PrintRatio("the same from the cache / the first time",
             SecondsToCheck(plan, {.cache_directory = cache}, 3), first, "<= 0.1");
}

}  // namespace
}  // namespace doorbell

int main() {
  std::string cache = std::filesystem::temp_directory_path() / "proofs-XXXXXX";
  if (mkdtemp(cache.data()) == nullptr) return 2;
  int status = 0;
  try {
    doorbell::MeasureTunable();
    doorbell::MeasureDistinctLaunches(cache);
  } catch (const doorbell::Error& error) {
    fmt::print(stderr, "{}", error.Render());
    status = 2;
  }
  std::filesystem::remove_all(cache);
  return status;
}
