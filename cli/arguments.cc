#include "cli/arguments.h"

namespace doorbell::cli {

std::map<std::string, std::string> SplitPairs(const std::vector<std::string>& items,
                                              std::string_view flag, std::string_view value) {
  std::map<std::string, std::string> pairs;
  for (const std::string& item : items) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == item.size()) {
      throw Error(fmt::format("{} takes NAME={}, not '{}'", flag, value, item), "USAGE");
    }
    if (!pairs.emplace(item.substr(0, equals), item.substr(equals + 1)).second) {
      throw Error(fmt::format("{} names '{}' twice", flag, item.substr(0, equals)), "USAGE");
    }
  }
  return pairs;
}

}  // namespace doorbell::cli
