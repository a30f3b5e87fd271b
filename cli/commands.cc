#include "cli/commands.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "compiler/doorbell.h"

namespace doorbell::cli {
namespace {

std::map<std::string, std::string> Pairs(const std::vector<std::string>& items,
                                         std::string_view flag, std::string_view value) {
  std::map<std::string, std::string> pairs;
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == item.size()) {
      throw Error(fmt::format("{} takes NAME={}, not '{}'", flag, value, item), "USAGE");
    }
    if (!pairs.emplace(item.substr(0, equals), item.substr(equals + 1)).second) {
      throw Error(fmt::format("{} names '{}' twice", flag, item.substr(0, equals)), "USAGE");
    }
  }
  return pairs;
}

bool IsDirectory(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::is_directory(path, unreadable);
}

ExitStatus StatusOf(const CheckedFile& checked) {
  const auto* report = std::get_if<Report>(&checked.result);
  if (report == nullptr) return kBadInput;
  return report->verdict == Verdict::kProved    ? kSuccess
         : report->verdict == Verdict::kRefuted ? kRefuted
                                                : kUnknown;
}

// Proves each plan, says how it went, and writes the JSON report if one is asked for.
std::vector<CheckedFile> CheckAll(const Arguments& arguments) {
  const Overrides overrides{Pairs(arguments.defines, "-D", "VALUE"), arguments.target};
  const bool json_is_printed = arguments.json == "-";
  std::vector<CheckedFile> files;
  for (const std::string& path : arguments.paths) {
    try {
      Program program = LoadPlan(path, overrides);
      Report report = At(Location::OfFile(path), [&] { return Check(std::move(program)); });
      std::cerr << RenderFindings(path, report);
      (json_is_printed ? std::cerr : std::cout) << RenderSummary(path, report) << std::flush;
      files.push_back({path, std::move(report)});
    } catch (const Error& error) {
      std::cerr << error.Render();
      files.push_back({path, error});
    }
  }
  if (json_is_printed) {
    std::cout << RenderJson(files);
  } else if (!arguments.json.empty()) {
    WriteFiles({{arguments.json, AsBytes(RenderJson(files))}});
  }
  return files;
}

// Proves the one plan, and only then hands its bytes on.
ExitStatus WithBuild(const Arguments& arguments, const std::function<void(Build)>& use) {
  const CheckedFile checked = CheckAll(arguments).front();
  if (StatusOf(checked) != kSuccess) return StatusOf(checked);
  use(At(Location::OfFile(checked.file), [&] {
    return Emit(std::get<Report>(checked.result).verified.value(), arguments.profile);
  }));
  return kSuccess;
}

void Simulate(Build build, const Arguments& arguments) {
  const auto outputs = Pairs(arguments.outputs, "--out", "FILE");
  Simulator simulator(std::move(build));
  for (const auto& [name, path] : outputs) simulator.ExpectReadable(name);
  for (const auto& input : Pairs(arguments.inputs, "--in", "FILE")) {
    const Tensor tensor = ReadNpy(input.second);
    At(Location::OfFile(input.second), [&] { simulator.Write(input.first, tensor); });
  }
  if (arguments.seed) simulator.FillRandomly(*arguments.seed);
  const std::vector<SiteProfile> profile = simulator.Run();

  std::vector<Bytes> contents;
  contents.reserve(outputs.size());
  std::vector<FileToWrite> files;
  files.reserve(outputs.size());
  for (const auto& [name, path] : outputs) {
    files.push_back({path, contents.emplace_back(EncodeNpy(simulator.Read(name)))});
  }
  WriteFiles(files);
  if (!arguments.profile) return;
  std::cout << fmt::format("{:>6}  {:<12} {:>10} {:>18}\n", "line", "launch", "count",
                           "warp instructions");
  for (const SiteProfile& share : profile) {
    std::cout << fmt::format("{:>6}  {:<12} {:>10} {:>18}\n", share.site.line, share.site.name,
                             share.launches, share.warp_instructions);
  }
}

}  // namespace

ExitStatus CheckCommand(const Arguments& arguments) {
  const std::vector<CheckedFile> files = CheckAll(arguments);
  for (const ExitStatus worst : {kBadInput, kRefuted, kUnknown}) {
    if (std::ranges::count(files, worst, StatusOf) > 0) return worst;
  }
  return kSuccess;
}

ExitStatus BuildCommand(const Arguments& arguments) {
  return WithBuild(arguments, [&](const Build& build) { SaveBuild(build, arguments.directory); });
}

ExitStatus RunCommand(const Arguments& arguments) {
  const std::string& path = arguments.paths.front();
  if (!IsDirectory(path)) {
    return WithBuild(arguments, [&](Build build) { Simulate(std::move(build), arguments); });
  }
  if (!arguments.defines.empty() || !arguments.target.empty() || !arguments.json.empty()) {
    throw Error(fmt::format("-D, --target and --json need a plan, but '{}' is a directory", path),
                "USAGE");
  }
  Build build = LoadBuild(path);
  if (arguments.profile && !build.manifest.profiled) {
    throw Error(fmt::format("'{}' was built without --profile", path), "USAGE");
  }
  Simulate(std::move(build), arguments);
  return kSuccess;
}

ExitStatus DisasmCommand(const Arguments& arguments) {
  const std::string& path = arguments.paths.front();
  if (!IsDirectory(path)) throw Error(fmt::format("'{}' is not a build directory", path), "FILE");
  Disassemble(LoadBuild(path), std::cout);
  return kSuccess;
}

ExitStatus Execute(Command command, const Arguments& arguments) {
  try {
    const ExitStatus status = command(arguments);
    if (!std::cout.flush()) throw Error("cannot write to standard output", "FILE");
    return status;
  } catch (const Fault& fault) {
    std::cerr << fault.Render();
    return kRunFailed;
  } catch (const Error& error) {
    std::cerr << error.Render();
    return kBadInput;
  } catch (const std::bad_alloc&) {
    std::cerr << LimitError("out of memory").Render();
    return kBadInput;
  } catch (const std::exception& defect) {
    std::cerr << Error(fmt::format("a defect in doorbell: {}", defect.what()), "INTERNAL").Render();
    return kRunFailed;
  }
}

}  // namespace doorbell::cli
