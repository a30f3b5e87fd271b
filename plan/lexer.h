#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"

namespace doorbell::plan {

struct Token {
  enum class Kind { kName, kNumber, kString, kSymbol, kEndOfLine, kEndOfFile };

  Kind kind;
  std::string_view text;  // Into the SourceFile of `location`.
  Location location;
};

// The text that a string stands for.
std::string Unquoted(const Token& string);

// Hands out tokens one at a time. There is no end of line inside round or square brackets, or
// between <<< and >>>.
class Lexer {
 public:
  explicit Lexer(std::shared_ptr<const SourceFile> source) : source_(std::move(source)) {}

  Token Next();
  // Skips to the start of `line`, to go on after an error. `line` counts from 0, and may be one
  // past the last.
  void ResumeAt(size_t line);

 private:
  Token Take(Token::Kind kind, size_t length);
  Location Here() const;
  size_t StringLength(std::string_view text) const;

  std::shared_ptr<const SourceFile> source_;
  size_t line_ = 0;
  size_t column_ = 0;
  std::vector<Token> open_brackets_;
};

}  // namespace doorbell::plan
