#include "cli/plan_checker.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "base/diagnostic.h"
#include "base/file_cache.h"
#include "base/files.h"
#include "cli/counterexample.h"
#include "cli/progress.h"
#include "cli/report_files.h"
#include "compiler/compile.h"
#include "plan/overrides.h"
#include "verify/ledger/proof_options.h"

namespace doorbell::cli {

std::vector<CheckedFile> PlanChecker::CheckAll() {
  const Overrides overrides{SplitPairs(arguments_.defines, "-D", "VALUE"), arguments_.target};
  std::vector<std::future<Program>> programs;
  programs.reserve(arguments_.paths.size());
  for (const std::string& path : arguments_.paths) {
    programs.push_back(
        std::async(std::launch::deferred, [&] { return LoadPlan(path, overrides, sources_); }));
  }
  if (!arguments_.smt_directory.empty()) {
    // A dump starts by removing files, so all that the plans read must be known by then.
    for (const std::future<Program>& program : programs) Load(program);
    dump_.emplace(arguments_.smt_directory);
  }
  results_.ExpectWritable();
  std::vector<CheckedFile> files;
  for (size_t i = 0; i < programs.size(); ++i) {
    Load(programs[i]);
    files.push_back(CheckOne(arguments_.paths[i], programs[i]));
  }
  WriteReports(arguments_, files);
  if (!arguments_.counterexample.empty()) {
    std::cerr << SaveCounterexample(arguments_, files.front());
  }
  // A plan in error may not have been read as far as all its sources, so the file could be one of
  // them.
  if (!arguments_.trace_dump.empty() && std::ranges::none_of(files, [](const CheckedFile& file) {
        return std::holds_alternative<Error>(file.result);
      })) {
    WriteFiles({{arguments_.trace_dump, AsBytes(traces_)}});
  }
  return files;
}

void PlanChecker::Load(const std::future<Program>& program) const {
  {
    const CheckProgress shown("reading the plan, and compiling its kernels");
    program.wait();
  }
  results_.ExpectToSpare(sources_.includes);
  results_.ExpectToSpare(sources_.kernels.files_read());
}

Report PlanChecker::Prove(const std::string& path, Program program) {
  CheckProgress shown(path);
  ProofOptions options{.threads = arguments_.threads};
  if (!arguments_.skips_proof_cache) options.cache_directory = ProofCacheDirectory();
  // The monitor watches the runs that the user then makes.
  options.searches_for_faults = !arguments_.allow_unknown;
  options.progress = [&](const ProofProgress& progress) { shown.Update(progress); };
  if (!arguments_.trace_dump.empty()) {
    options.on_trace = [&](const std::string& text) { traces_ += text + "\n"; };
  }
  return Check(std::move(program), options);
}

CheckedFile PlanChecker::CheckOne(const std::string& path, std::future<Program>& loaded) {
  try {
    Program program = loaded.get();
    Report report = At(Location::OfFile(path), [&] { return Prove(path, std::move(program)); });
    std::cerr << RenderFindings(path, report);
    results_.messages() << RenderSummary(path, report) << std::flush;
    return {path, std::move(report)};
  } catch (const Error& error) {
    std::cerr << error.Render();
    return {path, error};
  }
}

}  // namespace doorbell::cli
