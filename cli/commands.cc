#include "cli/commands.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "cli/report_files.h"
#include "cli/run_build.h"
#include "compiler/host_program.h"

namespace doorbell::cli {
namespace {

bool IsDirectory(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::is_directory(path, unreadable);
}

ExitStatus StatusOf(const CheckedFile& checked) {
  const auto* report = std::get_if<Report>(&checked.result);
  if (report == nullptr) return kBadInput;
  return report->verdict <= Verdict::kAssumed   ? kSuccess
         : report->verdict == Verdict::kRefuted ? kRefuted
                                                : kUnknown;
}

// Proves each plan, says how it went, and writes the reports that are asked for.
std::vector<CheckedFile> CheckAll(const Arguments& arguments, LoadedKernels& last_kernels) {
  const Overrides overrides{SplitPairs(arguments.defines, "-D", "VALUE"), arguments.target};
  CheckReportPaths(arguments);
  std::ostream& summaries = PrintsReport(arguments) ? std::cerr : std::cout;
  std::vector<CheckedFile> files;
  for (const std::string& path : arguments.paths) {
    try {
      last_kernels.clear();
      Program program = LoadPlan(path, overrides, last_kernels);
      Report report = At(Location::OfFile(path), [&] { return Check(std::move(program)); });
      std::cerr << RenderFindings(path, report);
      summaries << RenderSummary(path, report) << std::flush;
      files.push_back({path, std::move(report)});
    } catch (const Error& error) {
      std::cerr << error.Render();
      files.push_back({path, error});
    }
  }
  WriteReports(arguments, files);
  return files;
}

void WarnUnproved(const std::string& path) {
  std::cerr << RenderDiagnostic(Location::OfFile(path), "warning",
                                "not proved safe; going on because of --allow-unknown", "");
}

struct Proof {
  // The chosen tunables, then any others that were asked for.
  std::vector<VerifiedProgram> variants;
  LoadedKernels kernels;
};

// Proves the one plan, and only then goes on.
ExitStatus WithProof(const Arguments& arguments, bool of_every_choice,
                     const std::function<ExitStatus(const Proof&)>& use) {
  Proof proof;
  const CheckedFile checked = CheckAll(arguments, proof.kernels).front();
  const ExitStatus status = StatusOf(checked);
  if (status != kSuccess && (status != kUnknown || !arguments.allow_unknown)) return status;
  const auto& report = std::get<Report>(checked.result);
  const std::optional<VerifiedProgram>& ground =
      report.verified ? report.verified : report.unproved;
  const Location file = Location::OfFile(checked.file);
  if (!ground || (of_every_choice && report.alternatives.size() + 1 != report.combinations)) {
    std::cerr << RenderDiagnostic(
        file, "error", "--allow-unknown cannot go on unless `shape` and `progression` are proved",
        "");
    return kUnknown;
  }
  if (status == kUnknown) WarnUnproved(checked.file);
  if (of_every_choice) proof.variants = report.alternatives;
  proof.variants.insert(proof.variants.begin(), *ground);
  return use(proof);
}

ExitStatus WithBuild(const Arguments& arguments, const std::function<ExitStatus(Build)>& use) {
  return WithProof(arguments, /*of_every_choice=*/false, [&](const Proof& proof) {
    return use(At(Location::OfFile(arguments.paths.front()),
                  [&] { return Emit(proof.variants.front(), arguments.profile); }));
  });
}

}  // namespace

ExitStatus CheckCommand(const Arguments& arguments) {
  LoadedKernels kernels;
  const std::vector<CheckedFile> files = CheckAll(arguments, kernels);
  for (const ExitStatus worst : {kBadInput, kRefuted, kUnknown}) {
    if (std::ranges::count(files, worst, StatusOf) > 0) return worst;
  }
  return kSuccess;
}

ExitStatus BuildCommand(const Arguments& arguments) {
  return WithBuild(arguments, [&](const Build& build) {
    SaveBuild(build, arguments.directory);
    return kSuccess;
  });
}

ExitStatus RunCommand(const Arguments& arguments) {
  if (arguments.profile && arguments.device != "sim") {
    throw Error("--profile and --trace count on the simulator, so they need --device sim", "USAGE");
  }
  CheckTracePath(arguments);
  const std::string& path = arguments.paths.front();
  if (!IsDirectory(path)) {
    return WithBuild(arguments, [&](Build build) { return RunBuild(std::move(build), arguments); });
  }
  if (!arguments.defines.empty() || !arguments.target.empty() || !arguments.reports.empty() ||
      !arguments.smt_directory.empty()) {
    throw Error(
        fmt::format("-D, --target, --dump-smt and reports need a plan, but '{}' is a directory",
                    path),
        "USAGE");
  }
  Build build = LoadBuild(path);
  if (arguments.profile && !build.manifest.profiled) {
    throw Error(fmt::format("'{}' was built without --profile", path), "USAGE");
  }
  if (build.manifest.verdict == Verdict::kUnknown) {
    if (!arguments.allow_unknown) {
      std::cerr << RenderDiagnostic(Location::OfFile(path), "error",
                                    "its verdict is unknown, so it runs only with --allow-unknown",
                                    "");
      return kUnknown;
    }
    WarnUnproved(path);
  }
  return RunBuild(std::move(build), arguments);
}

ExitStatus HostCommand(const Arguments& arguments) {
  using enum codegen::Form;
  const std::string& path = arguments.paths.front();
  codegen::CheckPrefix(arguments.prefix);
  if (arguments.stem.empty() || arguments.stem.ends_with('/')) {
    throw Error("-o takes a name, to which .c is added", "USAGE");
  }
  const codegen::Request request{
      arguments.is_server ? kServer : (arguments.is_executable ? kExecutable : kLibrary),
      arguments.prefix, std::filesystem::path(path).filename()};
  return WithProof(arguments, /*of_every_choice=*/true, [&](const Proof& proof) {
    At(Location::OfFile(path),
       [&] { WriteHostProgram(proof.variants, proof.kernels, request, arguments.stem); });
    return kSuccess;
  });
}

ExitStatus DisasmCommand(const Arguments& arguments) {
  const std::string& path = arguments.paths.front();
  if (IsDirectory(path)) {
    Disassemble(LoadBuild(path), std::cout);
  } else {
    std::cout << DisassembleCubin(path);
  }
  return kSuccess;
}

ExitStatus AsmCommand(const Arguments& arguments) {
  WriteFiles({{arguments.cubin, AssembleCubin(arguments.paths.front(), arguments.target)}});
  return kSuccess;
}

ExitStatus CubinCommand(const Arguments& arguments) {
  WriteFiles({{arguments.cubin,
               CompileCubin(arguments.paths.front(), arguments.target, arguments.nvcc_flags)}});
  return kSuccess;
}

ExitStatus Execute(Command command, const Arguments& arguments) {
  try {
    std::optional<QueryDump> dump;
    if (!arguments.smt_directory.empty()) dump.emplace(arguments.smt_directory);
    const ExitStatus status = command(arguments);
    if (!std::cout.flush()) throw Error("cannot write to standard output", "FILE");
    return status;
  } catch (const Fault& fault) {
    std::cerr << fault.Render();
    return kRunFailed;
  } catch (const DriverError& error) {
    std::cerr << error.Render();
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
