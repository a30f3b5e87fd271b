#include "compiler/reports/named_lines.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "encoder/cubin/lines.h"
#include "program/target/image.h"

namespace doorbell::reports {
namespace {

// By last name.
std::multimap<std::string, std::string> PathsOfSources(const Program& program) {
  std::set<std::string> paths;
  for (size_t index = 0; index < program.images.size(); ++index) {
    const Image& image = program.images[index];
    if (const auto text = program.kernel_texts.find(index); text != program.kernel_texts.end()) {
      paths.insert(text->second.files.begin(), text->second.files.end());
    } else if (!image.lines.empty()) {
      for (std::string& path : cubin::FilesInLineTable(image.cubin)) paths.insert(std::move(path));
    }
  }
  std::multimap<std::string, std::string> by_name;
  for (const std::string& path : paths) {
    by_name.emplace(std::filesystem::path(path).filename(), path);
  }
  return by_name;
}

}  // namespace

std::vector<NamedLine> LinesNamedBy(const std::string& message, const Program& program) {
  const std::multimap<std::string, std::string> paths = PathsOfSources(program);
  std::multimap<size_t, NamedLine> by_position;
  for (const auto& [name, path] : paths) {
    for (size_t at = 0; (at = message.find(name + ':', at)) != std::string::npos; ++at) {
      const int line = std::atoi(&message[at + name.size() + 1]);
      const std::string_view before = std::string_view(message).substr(0, at);
      if (line <= 0 || !(before.ends_with(' ') || before.ends_with('('))) continue;
      by_position.insert(
          {at, {paths.count(name) == 1 ? path : name, line, before.ends_with("-> ")}});
    }
  }
  std::vector<NamedLine> lines;
  for (const auto& [position, line] : by_position) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

}  // namespace doorbell::reports
