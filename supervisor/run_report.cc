#include "supervisor/run_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace doorbell::supervisor {
namespace {

// Findings are alike if they are about one line of one kernel, whichever launch met it.
std::string SubjectOf(const supervision::Finding& finding) {
  if (!finding.launch) return finding.message;
  return fmt::format("{} {}:{} {}", finding.symbol, finding.file, finding.line,
                     finding.severity == Severity::kUnsupported ? finding.message : "");
}

}  // namespace

size_t RunReport::AddProcess(std::string command) {
  processes_.push_back(std::move(command));
  return processes_.size() - 1;
}

const Reported* RunReport::Add(size_t process, supervision::Finding finding) {
  if (finding.launch && finding.severity >= Severity::kUnsupported) {
    Blame(process, *finding.launch,
          finding.severity == Severity::kRefuted ? Outcome::kRefuted : Outcome::kUnsupported);
  }
  const auto [place, is_new] = finding_places_.try_emplace(
      {process, finding.severity, finding.kind, SubjectOf(finding)}, findings_.size());
  if (is_new) return &findings_.emplace_back(Reported{std::move(finding), process});
  ++findings_[place->second].count;
  return nullptr;
}

void RunReport::Add(size_t process, const supervision::LaunchEnded& launch) {
  const auto [place, is_new] =
      launch_places_.try_emplace({process, launch.digest}, launches_.size());
  if (is_new) {
    launches_.push_back({launch, process});
  } else {
    ++launches_[place->second].count;
  }
  ended_[{process, launch.number}] = place->second;
  const auto blamed = blamed_.extract({process, launch.number});
  Blame(process, launch.number,
        std::max(launch.outcome, blamed ? blamed.mapped() : launch.outcome));
}

void RunReport::Blame(size_t process, uint64_t launch, Outcome outcome) {
  const auto ended = ended_.find({process, launch});
  Outcome& worst =
      ended != ended_.end() ? launches_[ended->second].first.outcome : blamed_[{process, launch}];
  worst = std::max(worst, outcome);
}

uint64_t RunReport::CountLaunches() const {
  return std::accumulate(
      launches_.begin(), launches_.end(), uint64_t{0},
      [](uint64_t sum, const DistinctLaunch& launch) { return sum + launch.count; });
}

size_t RunReport::CountDistinct(Outcome outcome) const {
  return std::ranges::count(launches_, outcome,
                            [](const DistinctLaunch& launch) { return launch.first.outcome; });
}

size_t RunReport::CountFindings(Severity severity) const {
  return std::ranges::count(findings_, severity,
                            [](const Reported& finding) { return finding.first.severity; });
}

Outcome RunReport::Worst() const {
  if (CountFindings(Severity::kRefuted) + CountDistinct(Outcome::kRefuted) > 0) {
    return Outcome::kRefuted;
  }
  if (CountFindings(Severity::kUnsupported) + CountDistinct(Outcome::kUnsupported) > 0) {
    return Outcome::kUnsupported;
  }
  return CountDistinct(Outcome::kChecked) > 0 ? Outcome::kChecked : Outcome::kProved;
}

int RunReport::ExitStatus() const {
  const Outcome worst = Worst();
  if (worst == Outcome::kRefuted) return 1;
  if (worst == Outcome::kUnsupported) return 4;
  return worst == Outcome::kChecked && is_strict_ ? 3 : command_status_;
}

}  // namespace doorbell::supervisor
