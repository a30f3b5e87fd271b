#include "cli/commands.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "cli/plan_checker.h"
#include "cli/result_files.h"
#include "cli/run_build.h"
#include "compiler/build_directory.h"
#include "compiler/compile.h"
#include "compiler/cubins.h"
#include "compiler/disassemble.h"
#include "compiler/host_program.h"
#include "compiler/report.h"
#include "encoder/cubin/load.h"
#include "host/codegen/generate.h"
#include "program/build/manifest.h"
#include "program/verdict.h"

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

void WarnUnproved(const std::string& path) {
  std::cerr << RenderDiagnostic(Location::OfFile(path), "warning",
                                "not proved safe; going on because of --allow-unknown", "");
}

struct ProvedPlan {
  // The chosen tunables, then any others that were asked for.
  std::vector<VerifiedProgram> variants;
  const cubin::KernelLoader& kernels;
  const ResultFiles& results;
};

// Proves the one plan, and only then goes on.
ExitStatus WithProof(const Arguments& arguments, bool of_every_choice,
                     const std::function<ExitStatus(const ProvedPlan&)>& use) {
  PlanChecker checker(arguments);
  const CheckedFile checked = checker.CheckAll().front();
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
  ProvedPlan proof{{}, checker.kernels(), checker.results()};
  if (of_every_choice) proof.variants = report.alternatives;
  proof.variants.insert(proof.variants.begin(), *ground);
  return use(proof);
}

ExitStatus WithBuild(const Arguments& arguments,
                     const std::function<ExitStatus(Build, const ResultFiles&)>& use) {
  return WithProof(arguments, /*of_every_choice=*/false, [&](const ProvedPlan& proof) {
    return use(At(Location::OfFile(arguments.paths.front()),
                  [&] { return Emit(proof.variants.front(), arguments.profile); }),
               proof.results);
  });
}

}  // namespace

ExitStatus CheckCommand(const Arguments& arguments) {
  const std::vector<CheckedFile> files = PlanChecker(arguments).CheckAll();
  for (const ExitStatus worst : {kBadInput, kRefuted, kUnknown}) {
    if (std::ranges::count(files, worst, StatusOf) > 0) return worst;
  }
  return kSuccess;
}

ExitStatus BuildCommand(const Arguments& arguments) {
  return WithBuild(arguments, [&](const Build& build, const ResultFiles&) {
    SaveBuild(build, arguments.directory);
    return kSuccess;
  });
}

ExitStatus RunCommand(const Arguments& arguments) {
  if (arguments.profile && arguments.device != "sim") {
    throw Error("--profile and --trace count on the simulator, so they need --device sim", "USAGE");
  }
  const std::string& path = arguments.paths.front();
  if (!IsDirectory(path)) {
    return WithBuild(arguments, [&](Build build, const ResultFiles& results) {
      return RunBuild(std::move(build), arguments, results);
    });
  }
  if (!arguments.defines.empty() || !arguments.target.empty() || !arguments.reports.empty() ||
      !arguments.smt_directory.empty()) {
    throw Error(
        fmt::format("-D, --target, --dump-smt and reports need a plan, but '{}' is a directory",
                    path),
        "USAGE");
  }
  const ResultFiles results(arguments);
  results.ExpectWritable();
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
  return RunBuild(std::move(build), arguments, results);
}

ExitStatus HostCommand(const Arguments& arguments) {
  const std::string& path = arguments.paths.front();
  codegen::CheckPrefix(arguments.prefix);
  if (arguments.stem.empty() || arguments.stem.ends_with('/')) {
    throw Error("-o takes a name, to which .c is added", "USAGE");
  }
  const codegen::Request request{FormOf(arguments), arguments.prefix,
                                 std::filesystem::path(path).filename(), arguments.embeds_source};
  return WithProof(arguments, /*of_every_choice=*/true, [&](const ProvedPlan& proof) {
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
  ResultFiles(arguments).ExpectWritable();
  WriteFiles({{arguments.cubin, AssembleCubin(arguments.paths.front(), arguments.target)}});
  return kSuccess;
}

ExitStatus CubinCommand(const Arguments& arguments) {
  const ResultFiles results(arguments);
  results.ExpectWritable();
  std::set<std::string> files_read;
  const Bytes cubin =
      CompileCubin(arguments.paths.front(), arguments.target, arguments.nvcc_flags, files_read);
  results.ExpectToSpare(files_read);
  WriteFiles({{arguments.cubin, cubin}});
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
