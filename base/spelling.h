#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doorbell {

// Returns the end of a message, such as "; did you mean 'bias'?". It is empty if no name in `known`
// is near enough to `written`.
std::string SuggestionFor(std::string_view written, const std::vector<std::string_view>& known);

}  // namespace doorbell
