#include "plan/expression_parser.h"

#include <algorithm>
#include <array>

namespace doorbell::plan {
namespace {

using enum Token::Kind;
using Kind = Expression::Kind;

// C's precedence, in which higher binds tighter. It is 0 for a token that is no binary operator.
int Precedence(const Token& token) {
  constexpr std::array<std::pair<std::string_view, int>, 15> kLevels = {{{"||", 1},
                                                                         {"&&", 2},
                                                                         {"==", 3},
                                                                         {"!=", 3},
                                                                         {"<", 4},
                                                                         {"<=", 4},
                                                                         {">", 4},
                                                                         {">=", 4},
                                                                         {"<<", 5},
                                                                         {">>", 5},
                                                                         {"+", 6},
                                                                         {"-", 6},
                                                                         {"*", 7},
                                                                         {"/", 7},
                                                                         {"%", 7}}};
  for (const auto& [symbol, level] : kLevels) {
    if (token.text == symbol) return level;
  }
  return 0;
}

}  // namespace

Expression ExpressionParser::Whole() {
  Advance();
  Expression expression = Binary();
  if (next_.kind != kEndOfFile) Fail("the end of the value");
  return expression;
}

void ExpressionParser::CheckDepth(int depth) const {
  if (depth > kNestingLimit) {
    throw Error(fmt::format("blocks and expressions nest at most {} deep", kNestingLimit), "LIMIT",
                next_.location);
  }
}

void ExpressionParser::Fail(std::string_view expected) const {
  const std::string found = next_.kind == kEndOfLine   ? "the end of the line"
                            : next_.kind == kEndOfFile ? "the end of the file"
                                                       : fmt::format("'{}'", next_.text);
  throw Error(fmt::format("expected {}, but found {}", expected, found), "SYNTAX", next_.location);
}

const Token& ExpressionParser::Advance() { return last_ = std::exchange(next_, lexer_.Next()); }
bool ExpressionParser::Accept(std::string_view text) {
  if (next_.text != text) return false;
  Advance();
  return true;
}
void ExpressionParser::Expect(std::string_view text) {
  if (!Accept(text)) Fail(fmt::format("'{}'", text));
}
Token ExpressionParser::Name(std::string_view what) {
  if (next_.kind != kName) Fail(what);
  return Advance();
}
void ExpressionParser::SkipLineEnds() {
  while (next_.kind == kEndOfLine) Advance();
}

Expression ExpressionParser::Finish(Kind kind, Token token, std::vector<Expression> operands,
                                    Location start) const {
  const std::string_view line = start.file->lines[start.line - 1];
  const size_t end = last_.location.line == start.line
                         ? last_.location.column - 1 + last_.text.size()
                         : line.size();
  const std::string_view text = line.substr(0, end).substr(start.column - 1);
  int depth = 0;
  for (const Expression& operand : operands) depth = std::max(depth, operand.depth + 1);
  CheckDepth(depth);
  return {kind, std::move(token), std::move(operands), std::move(start), text, depth};
}

Expression ExpressionParser::Join(Kind kind, Token token, Expression first,
                                  Expression second) const {
  const Location start = first.start;
  std::vector<Expression> operands;
  operands.push_back(std::move(first));
  operands.push_back(std::move(second));
  return Finish(kind, std::move(token), std::move(operands), start);
}

void ExpressionParser::Items(Item item, std::string_view close, std::vector<Expression>& items) {
  for (SkipLineEnds(); !Accept(close); SkipLineEnds()) {
    items.push_back((this->*item)());
    SkipLineEnds();
    if (next_.text != close && !Accept(",")) Fail(fmt::format("',' or '{}'", close));
  }
}

Expression ExpressionParser::Braces(Item item) {
  const Nested nested(*this);
  const Token open = next_;
  Expect("{");
  std::vector<Expression> items;
  Items(item, "}", items);
  return Finish(Kind::kStruct, open, std::move(items), open.location);
}

Expression ExpressionParser::Keyword(const Token& name, Expression operand) const {
  std::vector<Expression> operands;
  operands.push_back(std::move(operand));
  return Finish(Kind::kKeyword, name, std::move(operands), name.location);
}

Expression ExpressionParser::Word() {
  const Token name = Name();
  return Finish(Kind::kName, name, {}, name.location);
}

Expression ExpressionParser::String() {
  if (next_.kind != kString) Fail("a string in double quotes");
  const Token string = Advance();
  return Finish(Kind::kString, string, {}, string.location);
}

Expression ExpressionParser::Parameter() {
  const Token name = Name("a parameter's name");
  Expect(":");
  return Keyword(name, ParameterType());
}

Expression ExpressionParser::Field() {
  Expression type = ParameterType();
  return type.kind == Kind::kName && Accept(":") ? Keyword(type.token, ParameterType()) : type;
}

Expression ExpressionParser::ParameterType() {
  Expression element = next_.text == "{" ? Braces(&ExpressionParser::Field) : NamedType();
  if (next_.text != "[") return element;
  const Token open = next_;
  const Location start = element.start;
  std::vector<Expression> operands;
  operands.push_back(std::move(element));
  while (Accept("[")) {
    if (next_.text == "]") Fail("the number of elements");
    Items(&ExpressionParser::Binary, "]", operands);
    CheckDepth(depth_ + static_cast<int>(operands.size()));  // Each count is an array of its own.
  }
  return Finish(Kind::kArray, open, std::move(operands), start);
}

Expression ExpressionParser::NamedType() {
  const bool is_const = Accept("const");
  const Token element = Name("a type");
  const Kind kind = !Accept("*") ? Kind::kName : is_const ? Kind::kConstPointer : Kind::kPointer;
  return Finish(kind, element, {}, element.location);
}

Expression ExpressionParser::Binary() {
  Expression value = BinaryAbove(0);
  if (next_.text != "at") return value;
  const Token word = Advance();
  Expression element = BinaryAbove(0);
  return Join(Kind::kAt, word, std::move(value), std::move(element));
}

Expression ExpressionParser::BinaryAbove(int level) {
  Expression left = Unary();
  while (Precedence(next_) > level) {
    const Token symbol = Advance();
    Expression right = BinaryAbove(Precedence(symbol));
    left = Join(Kind::kOperator, symbol, std::move(left), std::move(right));
  }
  return left;
}

Expression ExpressionParser::Unary() {
  const Nested nested(*this);
  if (next_.text != "-" && next_.text != "+" && next_.text != "!") return Postfix();
  const Token symbol = Advance();
  std::vector<Expression> operands;
  operands.push_back(Unary());
  return Finish(Kind::kOperator, symbol, std::move(operands), symbol.location);
}

Expression ExpressionParser::Postfix() {
  const Location start = next_.location;
  Expression value = Primary();
  while (next_.text == "[" || next_.text == "as") {
    const Token symbol = Advance();
    std::vector<Expression> operands;
    operands.push_back(std::move(value));
    if (symbol.text == "as") {
      operands.push_back(Type());
    } else {
      Items(&ExpressionParser::IndexOrRange, "]", operands);
    }
    value = Finish(symbol.text == "as" ? Kind::kView : Kind::kIndex, symbol, std::move(operands),
                   start);
  }
  return value;
}

Expression ExpressionParser::Primary() {
  const Token token = next_;
  if (Accept("(")) {
    Expression inner = Binary();
    if (Accept(",")) {
      std::vector<Expression> items;
      items.push_back(std::move(inner));
      Items(&ExpressionParser::Binary, ")", items);
      return Finish(Kind::kTuple, token, std::move(items), token.location);
    }
    Expect(")");
    return Finish(inner.kind, inner.token, std::move(inner.operands), token.location);
  }
  if (Accept("[")) {
    std::vector<Expression> items;
    Items(&ExpressionParser::ValueOrStruct, "]", items);
    return Finish(Kind::kList, token, std::move(items), token.location);
  }
  if (token.kind != kName && token.kind != kNumber) Fail("a value");
  Advance();
  if (token.kind == kName && next_.text == "(") return Call(token);
  return Finish(token.kind == kName ? Kind::kName : Kind::kNumber, token, {}, token.location);
}

Expression ExpressionParser::Call(const Token& name) {
  Expect("(");
  std::vector<Expression> arguments;
  Items(&ExpressionParser::Argument, ")", arguments);
  return Finish(Kind::kCall, name, std::move(arguments), name.location);
}

Expression ExpressionParser::Argument() {
  Expression value = ValueOrStruct();
  return value.kind == Kind::kName && Accept("=") ? Keyword(value.token, ValueOrStruct()) : value;
}

Expression ExpressionParser::ValueOrStruct() {
  return next_.text == "{" ? Braces(&ExpressionParser::ValueOrStruct) : Binary();
}

Expression ExpressionParser::IndexOrRange() {
  Expression first = Binary();
  if (next_.text != "..") return first;
  const Token dots = Advance();
  Expression last = Binary();
  return Join(Kind::kRange, dots, std::move(first), std::move(last));
}

Expression ExpressionParser::Type() {
  const Token element = Name("an element type");
  Expect("[");
  std::vector<Expression> dimensions;
  Items(&ExpressionParser::Binary, "]", dimensions);
  return Finish(Kind::kType, element, std::move(dimensions), element.location);
}

}  // namespace doorbell::plan
