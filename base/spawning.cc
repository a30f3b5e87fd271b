#include "base/spawning.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

namespace doorbell {

std::vector<std::string> EnvironmentWith(const EnvironmentSettings& settings) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!settings.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : settings) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> ArgumentVector(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace doorbell
