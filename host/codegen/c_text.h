// Values as C source.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/int.h"

namespace doorbell::codegen {

using Items = std::vector<std::string>;

// A string literal that holds exactly these bytes, on as many lines as it needs.
std::string Quoted(std::string_view bytes);
// A string literal of the text escaped as in JSON, so that the runtime can print it in JSON or on
// one line as it is.
std::string QuotedLabel(const std::string& text);
// A C constant with this value, for an rt_int.
std::string Literal(Int value);
template <typename Numbers>
Items NumberItems(const Numbers& numbers) {
  Items items;
  for (const auto number : numbers) items.push_back(std::to_string(number));
  return items;
}
// A pointer to a constant array of `type`, or NULL.
std::string ArrayOf(std::string_view type, const Items& items);
// Two initialisers: the number of items, and then ArrayOf them.
std::string ListOf(std::string_view type, const Items& items);

}  // namespace doorbell::codegen
