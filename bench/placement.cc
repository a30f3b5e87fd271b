// The memory that temps get, against the peak load, on MiniMalloc's problems and on a plain plan.
// Those problems are not in this repository: it reads ../shared/placement/NAME.CAPACITY.csv.
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "bench/figure.h"
#include "compiler/doorbell.h"
#include "host/placement/pack.h"
#include "host/placement/packing.h"

namespace doorbell::bench {
namespace {

using placement::Block;

// Its lines are `id,lower,upper,size`, with half-open lifetimes.
std::vector<Block> ReadProblem(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<Block> blocks;
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::array<size_t, 4> fields{};
    if (std::istringstream(line) >> fields[0] >> fields[1] >> fields[2] >> fields[3]) {
      blocks.push_back({{fields[1], fields[2] - 1}, fields[3]});
    }
  }
  return blocks;
}

std::string PlanFor(const std::vector<Block>& blocks) {
  std::string plan = "state sink : u8[4]\n";
  std::multimap<size_t, std::string> launches;
  for (size_t i = 0; i < blocks.size(); ++i) {
    plan += fmt::format("temp b{} : u8[{}]\n", i, blocks[i].bytes);
    launches.emplace(2 * blocks[i].lifetime.first, fmt::format("fill(b{}, 0)\n", i));
    launches.emplace(2 * blocks[i].lifetime.last + 1, fmt::format("copy(sink, b{}[0..4])\n", i));
  }
  for (const auto& [time, launch] : launches) plan += launch;
  return plan;
}

void MeasureProblem(const std::filesystem::path& path) {
  std::vector<Block> blocks = ReadProblem(path);
  double arena = NAN;
  const Seconds seconds = BestOf(1, [&] {
    const Report report = Check(ParsePlan("bench.plan", PlanFor(blocks)));
    if (report.verdict == Verdict::kProved) arena = static_cast<double>(report.arena_bytes);
  });
  placement::PackGreedily(blocks);
  const auto peak = static_cast<double>(placement::PeakLoad(blocks));
  const double capacity = std::stod(path.stem().extension().string().substr(1));
  PrintFigure(path.stem().stem().string() + ": arena / peak load", arena / peak, "<= 1.10",
              fmt::format("greedy {:.2f}; {:.3f} of the capacity; checked in {:.1f} s",
                          static_cast<double>(placement::HeightOf(blocks)) / peak, arena / capacity,
                          seconds.wall));
}

// Layers of a transformer, each with temps of its own and a residual that links them.
void MeasurePlainPlan() {
  constexpr uint64_t kUnit = 1 << 16;
  std::vector<Block> blocks;
  for (size_t start = 0; start < 384; start += 8) {
    blocks.insert(blocks.end(), {{{start, start + 8}, kUnit},
                                 {{start + 1, start + 2}, kUnit},
                                 {{start + 2, start + 4}, 3 * kUnit},
                                 {{start + 3, start + 4}, 2 * kUnit},
                                 {{start + 4, start + 5}, kUnit},
                                 {{start + 5, start + 6}, 4 * kUnit},
                                 {{start + 6, start + 8}, kUnit}});
  }
  const Program program = ParsePlan("bench.plan", PlanFor(blocks));
  const double check = BestOf(3, [&] { Check(program); }).cpu;
  const double greedy = BestOf(9, [&] { placement::PackGreedily(blocks); }).cpu;
  const double pack = BestOf(9, [&] { placement::Pack(blocks); }).cpu;
  PrintFigure("48 layers: check / check with greedy placement", check / (check - pack + greedy), "",
              fmt::format("{} temps; {:.0f} ms", blocks.size(), 1000 * check));
}

}  // namespace
}  // namespace doorbell::bench

int main() {
  const std::filesystem::path problems = "../shared/placement";
  if (is_directory(problems)) {
    const std::filesystem::directory_iterator entries(problems);
    for (const auto& path : std::set<std::filesystem::path>(begin(entries), end(entries))) {
      if (path.extension() == ".csv") doorbell::bench::MeasureProblem(path);
    }
  } else {
    fmt::print("  MiniMalloc's problems: not measured, since {} is absent\n", problems.string());
  }
  doorbell::bench::MeasurePlainPlan();
}
