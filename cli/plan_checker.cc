#include "cli/plan_checker.h"

#include <iostream>
#include <utility>

#include "base/diagnostic.h"
#include "cli/report_files.h"
#include "compiler/compile.h"
#include "plan/overrides.h"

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
  return files;
}

void PlanChecker::Load(const std::future<Program>& program) const {
  program.wait();
  results_.ExpectToSpare(sources_.includes);
  results_.ExpectToSpare(sources_.kernels.files_read());
}

CheckedFile PlanChecker::CheckOne(const std::string& path, std::future<Program>& loaded) const {
  try {
    Program program = loaded.get();
    Report report = At(Location::OfFile(path), [&] { return Check(std::move(program)); });
    std::cerr << RenderFindings(path, report);
    results_.messages() << RenderSummary(path, report) << std::flush;
    return {path, std::move(report)};
  } catch (const Error& error) {
    std::cerr << error.Render();
    return {path, error};
  }
}

}  // namespace doorbell::cli
