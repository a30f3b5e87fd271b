#include "host/codegen/c_text.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace doorbell::codegen {

std::string Quoted(std::string_view bytes) {
  constexpr size_t kWidth = 92;
  std::string text = "\"";
  size_t line_start = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (text.size() - line_start > kWidth) {
      line_start = text.size();
      text += "\"\n  \"";
    }
    const auto byte = static_cast<uint8_t>(bytes[i]);
    const bool digit_follows = i + 1 < bytes.size() && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
    // Two question marks could start a trigraph.
    if (byte == '"' || byte == '\\' || byte == '?') {
      text += {'\\', bytes[i]};
    } else if (byte >= ' ' && byte <= '~') {
      text += bytes[i];
    } else {
      text += fmt::format("\\{:0{}o}", byte, digit_follows ? 3 : 1);
    }
  }
  return text + '"';
}

std::string QuotedLabel(const std::string& text) {
  const std::string json =
      nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return Quoted(std::string_view(json).substr(1, json.size() - 2));
}

std::string Literal(Int value) {
  if (Abs(value).Fits<int64_t>()) return value.ToString();
  const Int high = value / Int::Pow2(64);
  return fmt::format("RT_WIDE({}, {}u)", high == INT64_MIN ? "INT64_MIN" : high.ToString(),
                     value.LowBits());
}

std::string ArrayOf(std::string_view type, const Items& items) {
  if (items.empty()) return "NULL";
  const bool has_rows = items[0].starts_with('{');
  return fmt::format("(const {}[]){{{}{}}}", type, has_rows ? "\n  " : "",
                     fmt::join(items, has_rows ? ",\n  " : ", "));
}

std::string ListOf(std::string_view type, const Items& items) {
  return fmt::format("{}, {}", items.size(), ArrayOf(type, items));
}

}  // namespace doorbell::codegen
