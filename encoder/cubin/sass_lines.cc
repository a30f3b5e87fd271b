#include "encoder/cubin/sass_lines.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

namespace doorbell::cubin {
namespace {

// Comments become spaces, so that columns stay. `opened` is where an unclosed one began.
std::string WithoutComments(std::string line, const Location& here,
                            std::optional<Location>& opened) {
  for (size_t at = 0; at < line.size(); ++at) {
    const std::string_view rest = std::string_view(line).substr(at);
    if (!opened && (rest.starts_with("//") || rest.starts_with('#'))) return line.substr(0, at);
    if (rest.starts_with(opened ? "*/" : "/*")) {
      opened = opened ? std::nullopt
                      : std::optional(Location{here.file, here.line, static_cast<int>(at) + 1});
      line[at] = line[at + 1] = ' ';
      ++at;
    } else if (opened) {
      line[at] = ' ';
    }
  }
  return line;
}

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '$'; }

}  // namespace

std::vector<SassLine> CutIntoLines(const std::shared_ptr<const SourceFile>& source) {
  std::vector<SassLine> lines;
  std::optional<Location> opened;
  for (int number = 1; number <= std::ssize(source->lines); ++number) {
    const std::string line = WithoutComments(source->lines[number - 1], {source, number}, opened);
    for (size_t at = 0; (at = line.find_first_not_of(" \t\f;", at)) != std::string::npos;) {
      const Location here{source, number, static_cast<int>(at) + 1};
      const std::string_view rest = std::string_view(line).substr(at);
      const size_t name = std::ranges::find_if_not(rest, IsNameCharacter) - rest.begin();
      if (name > 0 && rest.substr(name).starts_with(':')) {
        lines.push_back({SassLine::Kind::kLabel, std::string(rest.substr(0, name)), here});
        at += name + 1;
        continue;
      }
      const std::string_view statement = rest.substr(0, rest.find(';'));
      const bool is_directive = rest.starts_with('.') && rest.substr(0, name) != ".word";
      lines.push_back({is_directive ? SassLine::Kind::kDirective : SassLine::Kind::kInstruction,
                       std::string(statement.substr(0, statement.find_last_not_of(" \t\f") + 1)),
                       here});
      at += statement.size();
    }
  }
  if (opened) throw Error("this comment is never closed", "SASS", *opened);
  return lines;
}

}  // namespace doorbell::cubin
