#include "compiler/reports/markup.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace doorbell::reports {
namespace {

constexpr const char* kReplacement = "\uFFFD";

std::string WellFormed(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  using nlohmann::json;
  const std::string repaired =
      json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
  return absl::StrReplaceAll(repaired, {{"\uFFFE", kReplacement}, {"\uFFFF", kReplacement}});
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : WellFormed(text)) {
    if (std::string_view("&<>\"'\t\n\r").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ') {
      escaped += kReplacement;
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string Grouped(Int number) {
  std::string digits = Abs(number).ToString();
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return number < 0 ? '-' + digits : digits;
}

std::string Where(const Location& location, bool with_columns) {
  std::string text = location.file ? location.file->name : "the plan";
  if (location.line > 0) text += fmt::format(":{}", location.line);
  if (location.line > 0 && with_columns) text += fmt::format(":{}", location.column);
  return location.caller ? text + ", called at " + Where(*location.caller, with_columns) : text;
}

std::string_view LineOf(const Location& location) {
  if (location.line <= 0 || std::cmp_greater(location.line, location.file->lines.size())) return {};
  return location.file->lines[location.line - 1];
}

}  // namespace doorbell::reports
