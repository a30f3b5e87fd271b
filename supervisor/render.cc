#include "supervisor/render.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "compiler/reports/html_page.h"
#include "compiler/reports/junit_suite.h"
#include "compiler/reports/markup.h"
#include "compiler/reports/sarif_log.h"
#include "encoder/cubin/symbols.h"
#include "program/supervision/messages.h"

namespace doorbell::supervisor {
namespace {

using Json = nlohmann::ordered_json;
using reports::Escaped;

std::string_view NameOf(Severity severity) {
  constexpr std::array<std::string_view, 4> kNames = {"note", "checked", "unsupported", "refuted"};
  return kNames[static_cast<size_t>(severity)];
}

bool Fails(const RunReport& report, Severity severity) {
  return severity >= Severity::kUnsupported ||
         (severity == Severity::kUnproved && report.is_strict());
}

bool Fails(const RunReport& report, Outcome outcome) {
  return outcome >= Outcome::kUnsupported || (outcome == Outcome::kChecked && report.is_strict());
}

// The line of CUDA source, with its text if the file is at hand. Its path starts at the working
// directory if it lies there, as code hosts want it. With no line, it is the program.
Location LocationOf(const RunReport& report, const Reported& finding) {
  namespace fs = std::filesystem;
  const std::string& command = report.processes()[finding.process];
  if (finding.first.file.empty()) return Location::OfFile(command.substr(0, command.find(' ')));
  std::error_code unreadable;
  const fs::path path = fs::path(finding.first.file).lexically_normal();
  const fs::path below = path.lexically_relative(fs::current_path(unreadable));
  const std::string name = below.empty() || *below.begin() == ".." ? path : below;
  constexpr uint64_t kLargestSource = 16 << 20;
  Bytes text;
  try {
    if (fs::is_regular_file(path, unreadable)) text = ReadFile(path, kLargestSource);
  } catch (const Error&) {
    // The finding stands without its line's text.
  }
  Location location{MakeSource(name, AsText(text)), finding.first.line, 1};
  const std::string_view line = reports::LineOf(location);
  if (const size_t indent = line.find_first_not_of(" \t"); indent != std::string_view::npos) {
    location.column += static_cast<int>(indent);
  }
  return location;
}

std::string MessageOf(const RunReport& report, const Reported& reported) {
  const supervision::Finding& finding = reported.first;
  std::string text = finding.severity == Severity::kRefuted ? "refuted: " : "";
  if (finding.launch) {
    text += fmt::format("launch {}, {}: ", *finding.launch, cubin::Demangled(finding.symbol));
  }
  text += finding.message;
  if (finding.message.find(finding.allocation) == std::string::npos) {
    text += "; that is " + finding.allocation;
  }
  if (reported.count > 1) text += fmt::format(" (and {} more like it)", reported.count - 1);
  if (const std::string& process = report.processes()[reported.process];
      process != report.command()) {
    text += fmt::format(" (in {})", process);
  }
  return text;
}

// The distinct launches of one kernel in one process.
struct KernelTally {
  uint64_t launches = 0;
  std::map<Outcome, size_t> distinct;

  Outcome worst() const { return distinct.rbegin()->first; }
};

std::map<std::string, KernelTally> TallyKernels(const RunReport& report, size_t process) {
  std::map<std::string, KernelTally> kernels;
  for (const DistinctLaunch& launch : report.launches()) {
    if (launch.process != process) continue;
    KernelTally& tally = kernels[launch.first.symbol];
    tally.launches += launch.count;
    ++tally.distinct[launch.first.outcome];
  }
  return kernels;
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json JsonOf(const Reported& reported) {
  const auto& [severity, kind, message, allocation, launch, symbol, file, line] = reported.first;
  return {{"severity", NameOf(severity)},
          {"kind", kind},
          {"message", message},
          {"process", reported.process},
          {"launch", launch ? Json(*launch) : Json()},
          {"kernel", TextOrNull(cubin::Demangled(symbol))},
          {"file", TextOrNull(file)},
          {"line", file.empty() ? Json() : Json(line)},
          {"allocation", TextOrNull(allocation)},
          {"count", reported.count}};
}

Json JsonOf(const DistinctLaunch& launch) {
  const auto& [number, digest, symbol, grid, block, outcome] = launch.first;
  return {{"outcome", NameOf(outcome)},
          {"kernel", cubin::Demangled(symbol)},
          {"symbol", symbol},
          {"grid", grid},
          {"block", block},
          {"process", launch.process},
          {"launch", number},
          {"count", launch.count}};
}

reports::JunitSuite SuiteOf(const RunReport& report, size_t process) {
  const std::map<std::string, KernelTally> kernels = TallyKernels(report, process);
  reports::JunitSuite suite(report.processes()[process]);
  std::map<std::string, std::vector<const Reported*>> by_kernel;
  for (const Reported& finding : report.findings()) {
    if (finding.process != process) continue;
    if (kernels.contains(finding.first.symbol)) {
      by_kernel[finding.first.symbol].push_back(&finding);
    } else if (Fails(report, finding.first.severity)) {
      suite.AddFailure(finding.first.kind, LocationOf(report, finding),
                       NameOf(finding.first.severity), MessageOf(report, finding),
                       RenderFinding(report, finding));
    }
  }
  for (const auto& [symbol, tally] : kernels) {
    std::vector<const Reported*>& findings = by_kernel[symbol];
    if (!Fails(report, tally.worst()) || findings.empty()) {
      suite.AddSuccess(cubin::Demangled(symbol), {});
      continue;
    }
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Reported* finding) { return finding->first.severity; });
    std::string details;
    for (const Reported* finding : findings) details += RenderFinding(report, *finding);
    suite.AddFailure(cubin::Demangled(symbol), LocationOf(report, *findings[0]),
                     NameOf(tally.worst()), MessageOf(report, *findings[0]), details);
  }
  return suite;
}

std::string KernelTable(const RunReport& report, size_t process) {
  std::string html = R"(<table class="obligations">)";
  for (const auto& [symbol, tally] : TallyKernels(report, process)) {
    html += fmt::format("<tr><td><code>{}</code><small>{}</small><td>",
                        Escaped(cubin::Demangled(symbol)),
                        reports::Counted(tally.launches, "launch", "launches"));
    for (const auto& [outcome, count] : tally.distinct) {
      html += fmt::format(R"(<em class="tag {0}">{1} {0}</em> )", NameOf(outcome), count);
    }
    html += '\n';
  }
  return html + "</table>";
}

}  // namespace

std::string RenderFinding(const RunReport& report, const Reported& finding) {
  return RenderDiagnostic(LocationOf(report, finding),
                          Fails(report, finding.first.severity) ? "error" : "note",
                          MessageOf(report, finding), finding.first.kind);
}

std::string RenderCounts(const RunReport& report) {
  const size_t unsupported = report.CountDistinct(Outcome::kUnsupported);
  const size_t errors =
      report.CountFindings(Severity::kRefuted) + report.CountFindings(Severity::kUnsupported);
  return fmt::format("doorbell: {} {}, {} distinct: {} proved, {} checked, {} refuted{}; {} {}\n",
                     report.CountLaunches(), report.CountLaunches() == 1 ? "launch" : "launches",
                     report.launches().size(), report.CountDistinct(Outcome::kProved),
                     report.CountDistinct(Outcome::kChecked),
                     report.CountDistinct(Outcome::kRefuted),
                     unsupported == 0 ? "" : fmt::format(", {} unsupported", unsupported), errors,
                     errors == 1 ? "error" : "errors");
}

std::string RenderJson(const RunReport& report) {
  Json json = {{"format", 1},
               {"command", report.command()},
               {"target", report.target()},
               {"outcome", NameOf(report.Worst())},
               {"exit_status", report.ExitStatus()},
               {"command_status", report.command_status()},
               {"counts", {{"launches", report.CountLaunches()}}},
               {"processes", report.processes()},
               {"launches", Json::array()},
               {"findings", Json::array()}};
  for (size_t i = 0; i < supervision::kOutcomeNames.size(); ++i) {
    json["counts"][std::string(supervision::kOutcomeNames[i])] =
        report.CountDistinct(static_cast<Outcome>(i));
  }
  for (const DistinctLaunch& launch : report.launches()) json["launches"].push_back(JsonOf(launch));
  for (const Reported& finding : report.findings()) json["findings"].push_back(JsonOf(finding));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string RenderJunit(const RunReport& report) {
  std::vector<reports::JunitSuite> suites;
  suites.reserve(report.processes().size() + 1);
  for (size_t process = 0; process < report.processes().size(); ++process) {
    suites.push_back(SuiteOf(report, process));
  }
  // Or a command that fails its own checks would show as all green.
  if (report.command_status() != 0) {
    const std::string message = fmt::format("it ended with status {}", report.command_status());
    suites.emplace_back(report.command()).AddFailure("exit status", {}, "status", message, message);
  }
  return reports::RenderSuites(suites);
}

std::string RenderSarif(const RunReport& report) {
  reports::SarifLog log;
  log.AddRule("freed", "No memory is used after it has been freed.");
  log.AddRule("order", "Streams and the host touch nothing that another writes, unless in order.");
  log.AddRule("trap", "No kernel traps.");
  log.AddRule("leak", "Each allocation is freed.");
  log.AddRule("unsupported", "The program uses nothing that cannot be simulated.");
  for (const Reported& finding : report.findings()) {
    const Location location = LocationOf(report, finding);
    log.AddResult(location.file->name, finding.first.kind,
                  Fails(report, finding.first.severity) ? "error" : "note",
                  MessageOf(report, finding), location,
                  {{"verdict", std::string(NameOf(finding.first.severity))}});
  }
  return log.Render();
}

std::string RenderHtml(const RunReport& report) {
  const std::string_view outcome = NameOf(report.Worst());
  std::string html = fmt::format(
      R"(<section><h2>{} {}</h2><p class="facts">{} · {} · the command's status was {}</p>)",
      Escaped(report.command()), reports::Tag(outcome), Escaped(report.target()),
      Escaped(RenderCounts(report).substr(std::string_view("doorbell: ").size())),
      report.command_status());
  for (const Severity severity :
       {Severity::kRefuted, Severity::kUnsupported, Severity::kNote, Severity::kUnproved}) {
    for (const Reported& finding : report.findings()) {
      if (finding.first.severity != severity) continue;
      html += reports::FindingCard(NameOf(severity), finding.first.kind,
                                   LocationOf(report, finding), MessageOf(report, finding), "");
    }
  }
  for (size_t process = 0; process < report.processes().size(); ++process) {
    html += reports::Part("Kernels of " + Escaped(report.processes()[process]), /*open=*/true,
                          KernelTable(report, process));
  }
  return reports::Page(fmt::format("{} {}", Escaped(report.command()), outcome),
                       html + "</section>\n");
}

}  // namespace doorbell::supervisor
