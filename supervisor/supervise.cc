#include "supervisor/supervise.h"

#include <absl/strings/str_join.h>

#include <optional>

#include "base/diagnostic.h"
#include "base/interrupts.h"
#include "base/scratch_directory.h"
#include "base/spawning.h"
#include "encoder/cubin/host_file.h"
#include "program/supervision/messages.h"
#include "recorder/record.h"
#include "supervisor/command.h"
#include "supervisor/launch_proofs.h"
#include "supervisor/server.h"

namespace doorbell::supervisor {
namespace {

// For what the supervisor itself has to say.
void AddOwnFinding(const Request& request, RunReport& report, supervision::Finding finding) {
  const size_t process = report.processes().empty() ? report.AddProcess(report.command()) : 0;
  if (const Reported* news = report.Add(process, std::move(finding))) {
    request.on_finding(report, *news);
  }
}

void WriteRecording(const Request& request, const std::filesystem::path& journals,
                    RunReport& report) {
  try {
    for (const auto& plan : recorder::Record(journals, request.record_directory)) {
      AddOwnFinding(request, report, {Severity::kNote, "record", "recorded " + plan.string()});
    }
  } catch (const Error& error) {
    AddOwnFinding(
        request, report,
        {Severity::kUnsupported, "record", fmt::format("nothing was recorded: {}", error.what())});
  }
}

}  // namespace

RunReport Supervise(const Request& request) {
  RunReport report(absl::StrJoin(request.command, " "), std::string(request.target->name),
                   request.is_strict);
  const std::filesystem::path program = FindProgram(request.command.front());
  const bool records = !request.record_directory.empty();
  if (records) recorder::RequireRecordable(request.record_directory);
  if (const std::optional<std::string> problem = cubin::RuntimeProblem(program)) {
    AddOwnFinding(request, report, {Severity::kUnsupported, "unsupported", *problem});
    return report;
  }

  const InterruptGuard guard;
  const ScratchDirectory scratch;
  EnvironmentSettings settings = SettingsFor(*request.target, scratch.path());
  const std::filesystem::path journals = scratch.path() / "journals";
  if (records) {
    std::filesystem::create_directory(journals);
    settings[recorder::kJournalVariable] = journals;
  }
  LaunchProofs proofs(*request.target, request.cache_directory);
  Server server(scratch.path(), proofs, report,
                [&](const Reported& finding) { request.on_finding(report, finding); });
  const int status = RunCommand(program, request.command, settings);
  server.Finish();
  report.SetCommandStatus(status);
  if (records) WriteRecording(request, journals, report);
  return report;
}

}  // namespace doorbell::supervisor
