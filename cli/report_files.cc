#include "cli/report_files.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <list>

namespace doorbell::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStandardOutput = "-";

fs::path Resolved(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : resolved;
}

}  // namespace

void CheckReportPaths(const Arguments& arguments) {
  std::map<fs::path, std::string> flags;
  for (const auto& [flag, path] : arguments.reports) {
    const fs::path resolved = Resolved(path);
    // `check --html *.plan` makes the first plan the report.
    if (path.ends_with(".plan") || std::ranges::count(arguments.paths, resolved, Resolved) > 0) {
      throw Error(fmt::format("{} would write over the plan '{}'", flag, path), "USAGE");
    }
    if (const auto [other, is_new] = flags.emplace(resolved, flag); !is_new) {
      throw Error(fmt::format("{} and {} both name '{}'", other->second, flag, path), "USAGE");
    }
  }
}

void CheckTracePath(const Arguments& arguments) {
  if (arguments.trace.empty()) return;
  std::vector<std::string> taken = {arguments.paths.front(),
                                    fs::path(arguments.paths.front()) / "manifest.json"};
  for (const auto& [flag, path] : arguments.reports) taken.push_back(path);
  for (const auto* tensors : {&arguments.inputs, &arguments.outputs, &arguments.expected}) {
    for (const std::string& item : *tensors) taken.push_back(item.substr(item.find('=') + 1));
  }
  if (arguments.trace.ends_with(".plan") ||
      std::ranges::count(taken, Resolved(arguments.trace), Resolved) > 0) {
    throw Error(fmt::format("--trace would write over '{}'", arguments.trace), "USAGE");
  }
}

bool PrintsReport(const Arguments& arguments) {
  return std::ranges::any_of(arguments.reports,
                             [](const auto& report) { return report.second == kStandardOutput; });
}

void WriteReports(const Arguments& arguments, const std::vector<CheckedFile>& files) {
  std::list<std::string> texts;
  std::vector<FileToWrite> writes;
  for (const ReportFormat& format : kReportFormats) {
    const auto asked = arguments.reports.find(format.flag);
    if (asked == arguments.reports.end()) continue;
    const std::string& text = texts.emplace_back(format.render(files));
    if (asked->second == kStandardOutput) {
      std::cout << text;
    } else {
      writes.push_back({asked->second, AsBytes(text)});
    }
  }
  WriteFiles(writes);
}

}  // namespace doorbell::cli
