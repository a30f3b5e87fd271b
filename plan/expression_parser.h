#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "plan/lexer.h"
#include "plan/syntax.h"

namespace doorbell::plan {

// How deeply blocks and expressions may nest, counted together.
inline constexpr int kNestingLimit = 256;

// Reads the parts of statements: values, types and signatures. Throws Error at the first mistake.
// docs/grammar.md has the grammar.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::shared_ptr<const SourceFile> source) : lexer_(std::move(source)) {}

  // Parses the whole source as one expression, such as the value of a -D.
  Expression Whole();

 protected:
  using Item = Expression (ExpressionParser::*)();

  // Counts one level of recursion for as long as it lives.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser) : depth_(parser.depth_) {
      parser.CheckDepth(++depth_);
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  [[noreturn]] void Fail(std::string_view expected) const;
  const Token& Advance();
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  Token Name(std::string_view what = "a name");
  void SkipLineEnds();

  // Parses a list of `item` with commas between, up to and including `close`.
  void Items(Item item, std::string_view close, std::vector<Expression>& items);
  Expression Braces(Item item);
  Expression Keyword(const Token& name, Expression operand) const;
  Expression Word();
  Expression String();
  Expression Parameter();
  Expression Binary();
  Expression Call(const Token& name);
  Expression IndexOrRange();
  Expression Type();

  Lexer lexer_;
  Token next_{Token::Kind::kEndOfLine};
  Token last_{};
  int depth_ = 0;

 private:
  void CheckDepth(int depth) const;
  // The expression that runs from `start` to the last token taken.
  Expression Finish(Expression::Kind kind, Token token, std::vector<Expression> operands,
                    Location start) const;
  Expression Join(Expression::Kind kind, Token token, Expression first, Expression second) const;
  // Parses a struct's field in a signature: a type, after an optional `name:`.
  Expression Field();
  Expression ParameterType();
  Expression NamedType();
  Expression BinaryAbove(int level);
  Expression Unary();
  Expression Postfix();
  Expression Primary();
  Expression Argument();
  Expression ValueOrStruct();
};

}  // namespace doorbell::plan
