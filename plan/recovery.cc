#include "plan/recovery.h"

#include <algorithm>

namespace doorbell::plan {
namespace {

constexpr std::string_view kBlanks = " \t\f";

std::ptrdiff_t BracesOpenedBy(std::string_view line) {
  line = line.substr(0, line.find('#'));
  return std::ranges::count(line, '{') - std::ranges::count(line, '}');
}

bool Continues(std::string_view line, size_t indent) {
  const size_t first = line.find_first_not_of(kBlanks);
  return first == line.npos || first > indent || line.find_first_of("#)]{", first) == first ||
         line.substr(first).starts_with("else");
}

}  // namespace

Extent ExtentOfStatement(const Location& start) {
  const std::vector<std::string>& lines = start.file->lines;
  const std::string_view first = lines[start.line - 1];
  const size_t indent = first.find_first_not_of(kBlanks);
  std::ptrdiff_t open = BracesOpenedBy(first.substr(start.column - 1));
  size_t next = start.line;
  for (; next < lines.size() && open >= 0 && (open > 0 || Continues(lines[next], indent)); ++next) {
    open += BracesOpenedBy(lines[next]);
  }
  return {next, open < 0};
}

}  // namespace doorbell::plan
