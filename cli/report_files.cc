#include "cli/report_files.h"

#include <algorithm>
#include <iostream>
#include <list>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"

namespace doorbell::cli {
namespace {

// Every report of one format starts with the same bytes, and no source does.
constexpr size_t kReportMarkBytes = 14;

// A plan in error may not have been read as far as all its sources, so any file could be one.
void ExpectEarlierReport(const char* flag, const std::string& path, std::string_view report) {
  if (!HoldsData(path) || FileStartsWith(path, report.substr(0, kReportMarkBytes))) return;
  throw Error(
      fmt::format("{} would write over '{}', which is no earlier report, and which the plan "
                  "in error may read",
                  flag, path),
      "USAGE");
}

}  // namespace

void WriteReports(const Arguments& arguments, const std::vector<CheckedFile>& files) {
  const bool has_error = std::ranges::any_of(
      files, [](const CheckedFile& file) { return std::holds_alternative<Error>(file.result); });
  std::list<std::string> texts;
  std::vector<FileToWrite> writes;
  for (const ReportFormat& format : kReportFormats) {
    const auto asked = arguments.reports.find(format.flag);
    if (asked == arguments.reports.end()) continue;
    const bool is_timed = arguments.timings && format.render == RenderJson;
    const std::string& text =
        texts.emplace_back(is_timed ? RenderJsonWithTimings(files) : format.render(files));
    if (asked->second == kStandardOutput) {
      std::cout << text;
    } else {
      if (has_error) ExpectEarlierReport(format.flag, asked->second, text);
      writes.push_back({asked->second, AsBytes(text)});
    }
  }
  WriteFiles(writes);
}

}  // namespace doorbell::cli
