#include "cli/simulate.h"

#include <filesystem>
#include <iostream>

namespace doorbell::cli {
namespace {

void PrintProfile(const std::vector<SiteProfile>& profile) {
  const auto row = [](const auto&... cells) {
    std::cout << fmt::format("{:>6}  {:<12} {:>10} {:>18}\n", cells...);
  };
  row("line", "launch", "count", "warp instructions");
  for (const SiteProfile& share : profile) {
    row(share.site.line, share.site.name, share.launches, share.warp_instructions);
  }
}

}  // namespace

ExitStatus Simulate(Build build, const Arguments& arguments) {
  Simulator simulator(std::move(build));
  // Wrong names, types and shapes are refused before the run.
  const auto outputs = SplitPairs(arguments.outputs, "--out", "FILE");
  for (const auto& [name, path] : outputs) simulator.ExpectReadable(name);
  std::map<std::string, Tensor> expected;
  for (const auto& pair : SplitPairs(arguments.expected, "--expect", "FILE")) {
    simulator.ExpectReadable(pair.first);
    const Tensor& tensor = expected[pair.first] = ReadTensor(pair.second, pair.first);
    At(Location::OfFile(pair.second), [&] { simulator.ExpectToFit(pair.first, tensor); });
  }
  for (const auto& pair : SplitPairs(arguments.inputs, "--in", "FILE")) {
    const Tensor tensor = ReadTensor(pair.second, pair.first);
    At(Location::OfFile(pair.second), [&] { simulator.Write(pair.first, tensor); });
  }
  if (arguments.seed) simulator.FillRandomly(*arguments.seed);
  const std::vector<SiteProfile> profile = simulator.Run();

  std::map<std::string, std::map<std::string, Tensor>> files;
  for (const auto& [name, path] : outputs) {
    files[std::filesystem::path(path).lexically_normal()][name] = simulator.Read(name);
  }
  WriteTensors(files);
  if (arguments.profile) PrintProfile(profile);
  ExitStatus status = kSuccess;
  for (const auto& [name, tensor] : expected) {
    const auto mismatch = FindMismatch(simulator.Read(name), tensor, arguments.tolerance);
    if (!mismatch) continue;
    std::cerr
        << Error(fmt::format("{} is not as expected: {}", name, *mismatch), "EXPECT").Render();
    status = kRunFailed;
  }
  return status;
}

}  // namespace doorbell::cli
