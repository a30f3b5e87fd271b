#include "cli/exec_command.h"

#include <iostream>
#include <list>
#include <map>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/file_cache.h"
#include "base/files.h"
#include "cli/result_files.h"
#include "program/target/target.h"
#include "supervisor/command.h"
#include "supervisor/render.h"
#include "supervisor/run_report.h"
#include "supervisor/supervise.h"

namespace doorbell::cli {
namespace {

using supervisor::RunReport;

void WriteRunReports(const Arguments& arguments, const RunReport& report) {
  const std::map<std::string, std::string (*)(const RunReport&)> renderers = {
      {"--json", supervisor::RenderJson},
      {"--junit", supervisor::RenderJunit},
      {"--sarif", supervisor::RenderSarif},
      {"--html", supervisor::RenderHtml}};
  std::list<std::string> texts;
  std::vector<FileToWrite> writes;
  for (const auto& [flag, path] : arguments.reports) {
    const std::string& text = texts.emplace_back(renderers.at(flag)(report));
    if (path == kStandardOutput) {
      std::cout << text;
    } else {
      writes.push_back({path, AsBytes(text)});
    }
  }
  WriteFiles(writes);
}

void PrintFinding(const RunReport& report, const supervisor::Reported& finding) {
  if (finding.first.severity == supervisor::Severity::kUnproved && !report.is_strict()) return;
  std::cerr << supervisor::RenderFinding(report, finding);
}

}  // namespace

ExitStatus ExecCommand(const Arguments& arguments) {
  const ResultFiles results(arguments);
  results.ExpectToSpare({supervisor::FindProgram(arguments.command.front())});
  results.ExpectWritable();
  const RunReport report = supervisor::Supervise(
      {.command = arguments.command,
       .target = arguments.target.empty() ? &kSm86 : &TargetNamed(arguments.target),
       .is_strict = arguments.is_strict,
       .cache_directory = arguments.skips_proof_cache ? "" : ProofCacheDirectory(),
       .record_directory = arguments.record_directory,
       .on_finding = PrintFinding});
  WriteRunReports(arguments, report);
  std::cerr << supervisor::RenderCounts(report);
  return static_cast<ExitStatus>(report.ExitStatus());
}

}  // namespace doorbell::cli
