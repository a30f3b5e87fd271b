#include "compiler/reports/html_page.h"

#include <algorithm>

#include "compiler/reports/markup.h"
#include "compiler/reports/style.h"

namespace doorbell::reports {

std::string Tag(std::string_view verdict) {
  return fmt::format(R"(<em class="tag {0}">{0}</em>)", verdict);
}

std::string Counted(Int count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", Grouped(count), count == 1 ? one : many);
}

std::string SourceText(const Location& location) {
  constexpr size_t kLineBytesShown = 240;
  std::string_view line = LineOf(location);
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return Escaped(line.substr(0, kLineBytesShown)) + (line.size() > kLineBytesShown ? "…" : "");
}

std::string FindingCard(std::string_view verdict, std::string_view kind, const Location& location,
                        std::string_view message, const std::string& more) {
  const std::string line = SourceText(location);
  return fmt::format(
      R"(<article class="finding {}"><header>{} <b>{}</b> <small>{}</small></header>)"
      R"({}<p class="message">{}</p>{}</article>{})",
      verdict, Tag(verdict), Escaped(kind), Escaped(Where(location)),
      line.empty() ? "" : "<pre>" + line + "</pre>", Escaped(message), more, '\n');
}

std::string Part(std::string_view title, bool open, const std::string& body) {
  return fmt::format(R"(<details class="part"{}><summary>{}</summary>{}</details>{})",
                     open ? " open" : "", title, body, '\n');
}

std::string Page(std::string_view title, const std::string& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>doorbell: {}</title>
<style>{}</style>
<h1>doorbell</h1>
{}</html>
)",
                     title, kStyle, body);
}

}  // namespace doorbell::reports
