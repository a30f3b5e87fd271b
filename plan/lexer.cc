#include "plan/lexer.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace doorbell::plan {
namespace {

constexpr std::array<std::string_view, 9> kPairs = {
    "..", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
constexpr std::string_view kSingles = "+-*/%<>!=:,()[]{}";

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Takes letters too, so that "12px" is one bad number rather than two tokens.
size_t NumberLength(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  size_t length = 0;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool is_point = c == '.' && !text.substr(length).starts_with("..");
    const bool is_exponent_sign =
        (c == '+' || c == '-') && !is_hex && absl::ascii_tolower(text[length - 1]) == 'e';
    if (!IsWordCharacter(c) && !is_point && !is_exponent_sign) break;
  }
  return length;
}

}  // namespace

std::shared_ptr<const SourceFile> MakeSource(std::string name, std::string_view text) {
  auto source = std::make_shared<SourceFile>(SourceFile{std::move(name)});
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  do {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    source->lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  } while (!text.empty());
  return source;
}

Token Lexer::Next() {
  std::string_view rest;
  while (true) {
    const std::string_view line = source_->lines[line_];
    column_ = std::min(line.find_first_not_of(" \t\f", column_), line.size());
    rest = line.substr(column_);
    if (!rest.empty() && rest[0] != '#') break;
    if (line_ + 1 == source_->lines.size()) {
      if (open_brackets_.empty()) return Take(Token::Kind::kEndOfFile, 0);
      const Token& open = open_brackets_.back();
      throw Error(fmt::format("this '{}' is never closed", open.text), "SYNTAX", open.location);
    }
    Token end = Take(Token::Kind::kEndOfLine, 0);
    ++line_;
    column_ = 0;
    if (open_brackets_.empty()) return end;
  }

  const char first = rest[0];
  if (absl::ascii_isdigit(first) ||
      (first == '.' && rest.size() > 1 && absl::ascii_isdigit(rest[1]))) {
    return Take(Token::Kind::kNumber, NumberLength(rest));
  }
  if (IsWordCharacter(first)) {
    return Take(Token::Kind::kName, std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin());
  }
  if (std::ranges::count(kPairs, rest.substr(0, 2)) > 0) return Take(Token::Kind::kSymbol, 2);
  if (kSingles.find(first) == std::string_view::npos) {
    throw Error(
        absl::ascii_isgraph(first)
            ? fmt::format("unexpected '{}'", first)
            : fmt::format("unexpected byte {:#04x}; a plan is UTF-8, and ASCII outside comments",
                          static_cast<uint8_t>(first)),
        "SYNTAX", Here());
  }
  Token symbol = Take(Token::Kind::kSymbol, 1);
  if (first == '(' || first == '[') open_brackets_.push_back(symbol);
  if ((first == ')' || first == ']') && !open_brackets_.empty()) open_brackets_.pop_back();
  return symbol;
}

Token Lexer::Take(Token::Kind kind, size_t length) {
  Token token{kind, std::string_view(source_->lines[line_]).substr(column_, length), Here()};
  column_ += length;
  return token;
}

Location Lexer::Here() const {
  return {source_, static_cast<int>(line_ + 1), static_cast<int>(column_ + 1)};
}

}  // namespace doorbell::plan
