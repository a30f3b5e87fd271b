#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doorbell {

// Such as "; did you mean 'bias'?", or nothing if none of `known` is near enough.
std::string SuggestionFor(std::string_view written, const std::vector<std::string_view>& known);

}  // namespace doorbell
