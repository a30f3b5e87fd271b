#include "encoder/cubin/ptx_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <filesystem>
#include <vector>

namespace doorbell::cubin {
namespace {

constexpr std::string_view kTimeAndSize = ", 1, 1";

}  // namespace

std::string WithoutFileTimes(std::string_view ptx) {
  std::vector<std::string> lines = absl::StrSplit(std::string(ptx), '\n');
  for (std::string& line : lines) {
    const std::string text(absl::StripAsciiWhitespace(line));
    if (text.starts_with(".file") && text.ends_with('"')) {
      line.insert(line.rfind('"') + 1, kTimeAndSize);
    }
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string WithoutDirectories(const std::string& ptx) {
  std::string result;
  for (std::string line : std::vector<std::string>(absl::StrSplit(ptx, '\n'))) {
    const size_t quote = line.find('"');
    if (line.starts_with("\t.file\t") && quote != std::string::npos) {
      const std::string path = line.substr(quote + 1, line.rfind('"') - quote - 1);
      line.replace(
          quote + 1, std::string::npos,
          fmt::format("{}\"{}", std::filesystem::path(path).filename().string(), kTimeAndSize));
    }
    for (const std::string_view prefix : {"_INTERNAL_", "_GLOBAL__N__"}) {
      for (size_t at = 0; (at = line.find(prefix, at)) != std::string::npos;) {
        at += prefix.size();
        if (line.find_first_not_of("0123456789abcdef", at) == at + 8) line.replace(at, 8, 8, '0');
      }
    }
    result += line + '\n';
  }
  return result;
}

std::string WithBreakpointsMarked(const std::string& ptx) {
  std::vector<std::string> lines = absl::StrSplit(ptx, '\n');
  for (std::string& line : lines) {
    if (absl::StripAsciiWhitespace(line) == "brkpt;") line += " nanosleep.u32 0;";
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace doorbell::cubin
