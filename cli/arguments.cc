#include "cli/arguments.h"

#include <filesystem>
#include <utility>

#include "base/paths.h"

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

NamesByFile GroupByFile(const std::vector<std::string>& items, std::string_view flag) {
  // The spelling decides the format, and a link may have another extension than its target.
  std::map<std::pair<std::filesystem::path, bool>, std::string> spellings;
  NamesByFile names;
  for (const auto& [name, path] : SplitPairs(items, flag, "FILE")) {
    const auto first = spellings.emplace(std::pair(FollowLinks(path), IsSafetensors(path)), path);
    names[first.first->second].insert(name);
  }
  return names;
}

codegen::Form FormOf(const Arguments& arguments) {
  using enum codegen::Form;
  return arguments.is_server ? kServer : (arguments.is_executable ? kExecutable : kLibrary);
}

}  // namespace doorbell::cli
