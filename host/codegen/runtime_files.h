#pragma once

#include <map>
#include <string_view>

namespace doorbell::codegen {

// The text of each file of runtime/, by its name there.
const std::map<std::string_view, std::string_view>& RuntimeFiles();

}  // namespace doorbell::codegen
