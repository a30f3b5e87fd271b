#include "base/spelling.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace doorbell {
namespace {

constexpr size_t kEditLimit = 2;

// Whether at most `edits` edits turn `a` into `b`, ignoring case. An edit adds, drops or changes a
// letter, or swaps two neighbours.
bool IsWithin(std::string_view a, std::string_view b, size_t edits) {
  const auto same = [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); };
  const size_t common = std::ranges::mismatch(a, b, same).in1 - a.begin();
  a.remove_prefix(common);
  b.remove_prefix(common);
  if (a.empty() || b.empty()) return a.size() + b.size() <= edits;
  if (edits-- == 0) return false;
  const bool is_swap = a.size() > 1 && b.size() > 1 && same(a[0], b[1]) && same(a[1], b[0]);
  return IsWithin(a.substr(1), b, edits) || IsWithin(a, b.substr(1), edits) ||
         IsWithin(a.substr(1), b.substr(1), edits) ||
         (is_swap && IsWithin(a.substr(2), b.substr(2), edits));
}

}  // namespace

std::string SuggestionFor(std::string_view written, const std::vector<std::string_view>& known) {
  // Allow one edit for every three letters, or any short name would match any other.
  for (size_t edits = 0; edits <= std::min(written.size() / 3, kEditLimit); ++edits) {
    for (const std::string_view name : known) {
      if (IsWithin(written, name, edits)) return fmt::format("; did you mean '{}'?", name);
    }
  }
  return "";
}

}  // namespace doorbell
