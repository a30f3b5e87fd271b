#include "base/diagnostic.h"

#include <algorithm>

#include "base/bytes.h"

namespace doorbell {
namespace {

constexpr size_t kExcerptReach = 120;

std::string Excerpt(std::string_view line, size_t column) {
  const size_t start = column > kExcerptReach ? column - kExcerptReach : 0;
  std::string shown(line.substr(start, column - start + kExcerptReach));
  for (char& c : shown) {
    // The line may be binary, or cut in the middle of a character.
    if (c != '\t' && (c < ' ' || c > '~')) c = '?';
  }
  std::string indent;
  for (const char c : shown.substr(0, column - start)) indent += c == '\t' ? '\t' : ' ';
  return fmt::format("  {}\n  {}^\n", shown, indent);
}

}  // namespace

std::shared_ptr<const SourceFile> MakeSource(std::string name, std::string_view text,
                                             std::string included_as) {
  auto source =
      std::make_shared<SourceFile>(SourceFile{std::move(name), {}, std::move(included_as)});
  text = WithoutByteOrderMark(text);
  do {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    source->lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  } while (!text.empty());
  return source;
}

Location Location::OfFile(std::string name) {
  return {std::make_shared<SourceFile>(SourceFile{std::move(name)})};
}

Location Location::Caller(const char* file, int line) { return {OfFile(file).file, line, 1}; }

Location::OrderKey Location::Key() const {
  OrderKey key = caller ? caller->Key() : OrderKey();
  key.emplace_back(file ? file->name : "", line, column);
  return key;
}

std::string RenderDiagnostic(const Location& location, std::string_view severity,
                             std::string_view message, std::string_view code) {
  std::string text = location.file ? location.file->name : "doorbell";
  if (location.line > 0) text += fmt::format(":{}:{}", location.line, location.column);
  text += fmt::format(": {}: {}", severity, message);
  if (!code.empty()) text += fmt::format(" [{}]", code);
  text += '\n';
  if (location.line > 0 && std::cmp_less_equal(location.line, location.file->lines.size())) {
    text += Excerpt(location.file->lines[location.line - 1], location.column - 1);
  }
  if (location.caller) text += RenderDiagnostic(*location.caller, "note", "called from here", "");
  return text;
}

std::string Error::Render() const {
  std::string text = RenderDiagnostic(location_, "error", what(), code_);
  for (const Error& error : later_) text += error.Render();
  return text;
}

void Error::LocateAt(const Location& location) {
  if (!location_.file) location_ = location;
}

}  // namespace doorbell
