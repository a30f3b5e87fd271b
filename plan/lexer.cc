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

// `block.x` and `grid.y` are single names.
size_t NameLength(std::string_view text) {
  const size_t length = std::ranges::find_if_not(text, IsWordCharacter) - text.begin();
  const bool has_axes = text.starts_with("block.") || text.starts_with("grid.");
  if (!has_axes || length + 1 == text.size() || !absl::ascii_isalpha(text[length + 1])) {
    return length;
  }
  return std::find_if_not(text.begin() + length + 1, text.end(), IsWordCharacter) - text.begin();
}

}  // namespace

std::string Unquoted(const Token& string) {
  std::string text;
  for (size_t i = 1; i + 1 < string.text.size(); ++i) {
    if (string.text[i] == '\\') ++i;
    text += string.text[i];
  }
  return text;
}

size_t Lexer::StringLength(std::string_view text) const {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] != '\t' && absl::ascii_iscntrl(text[i])) {
      throw Error("a string cannot hold a control character", "SYNTAX", Here());
    }
    if (text[i] == '\\' && ++i < text.size() && text[i] != '"' && text[i] != '\\') {
      throw Error(R"(the only escapes in a string are \" and \\)", "SYNTAX", Here());
    }
  }
  throw Error("this string is never closed", "SYNTAX", Here());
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
  if (IsWordCharacter(first)) return Take(Token::Kind::kName, NameLength(rest));
  if (first == '"') return Take(Token::Kind::kString, StringLength(rest));
  if (rest.starts_with("<<<")) return open_brackets_.emplace_back(Take(Token::Kind::kSymbol, 3));
  if (rest.starts_with(">>>")) {
    if (!open_brackets_.empty()) open_brackets_.pop_back();
    return Take(Token::Kind::kSymbol, 3);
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

void Lexer::ResumeAt(size_t line) {
  open_brackets_.clear();
  line_ = std::min(line, source_->lines.size() - 1);
  column_ = line == line_ ? 0 : source_->lines[line_].size();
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
