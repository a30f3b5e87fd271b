#include "plan/parser.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/spelling.h"
#include "plan/recovery.h"
#include "program/buffer.h"

namespace doorbell::plan {
namespace {

using enum Token::Kind;
using Kind = Expression::Kind;

// C's, with 0 for a token that is no binary operator.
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

class Parser {
 public:
  Parser(std::shared_ptr<const SourceFile> source, Mistakes& mistakes)
      : lexer_(std::move(source)), mistakes_(mistakes) {}

  std::vector<Sentence> File() { return Sentences(); }

  Expression LoneExpression() {
    Advance();
    Expression expression = Binary();
    if (next_.kind != kEndOfFile) Fail("the end of the value");
    return expression;
  }

 private:
  // Counts one level of recursion for as long as it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser) : depth_(parser.depth_) { parser.CheckDepth(++depth_); }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  void CheckDepth(int depth) const {
    if (depth > kNestingLimit) {
      throw Error(fmt::format("blocks and expressions nest at most {} deep", kNestingLimit),
                  "LIMIT", next_.location);
    }
  }

  [[noreturn]] void Fail(std::string_view expected) const {
    const std::string found = next_.kind == kEndOfLine   ? "the end of the line"
                              : next_.kind == kEndOfFile ? "the end of the file"
                                                         : fmt::format("'{}'", next_.text);
    throw Error(fmt::format("expected {}, but found {}", expected, found), "SYNTAX",
                next_.location);
  }

  const Token& Advance() { return last_ = std::exchange(next_, lexer_.Next()); }
  bool Accept(std::string_view text) {
    if (next_.text != text) return false;
    Advance();
    return true;
  }
  void Expect(std::string_view text) {
    if (!Accept(text)) Fail(fmt::format("'{}'", text));
  }
  Token Name(std::string_view what = "a name") {
    if (next_.kind != kName) Fail(what);
    return Advance();
  }
  void SkipLineEnds() {
    while (next_.kind == kEndOfLine) Advance();
  }

  std::vector<Sentence> Sentences() {
    std::vector<Sentence> sentences;
    const bool in_block = depth_ > 0;
    const auto at_end = [&] { return next_.kind == kEndOfFile || (in_block && next_.text == "}"); };
    while (true) {
      std::optional<Location> start;
      Sentence sentence{};
      try {
        SkipLineEnds();
        if (at_end()) return sentences;
        start = next_.location;
        Statement(sentence);
        // Looking for an `else` has already passed the end of an `if`'s line.
        if (!at_end() && next_.kind != kEndOfLine && last_.kind != kEndOfLine) {
          Fail("the end of the line");
        }
        sentences.push_back(std::move(sentence));
      } catch (const Error& error) {
        mistakes_.Add(error);
        if (sentence.kind != Sentence::Kind::kFor) mistakes_.Spoil(sentence.name.text);
        const Extent extent = ExtentOfStatement(start.value_or(error.location()));
        if (extent.closes_block && in_block) throw;
        lexer_.ResumeAt(extent.next_line);
        next_ = {kEndOfLine};
      }
    }
  }

  std::vector<Sentence> Block() {
    SkipLineEnds();
    const Location open = next_.location;
    Expect("{");
    std::vector<Sentence> sentences = Sentences();
    if (!Accept("}")) throw Error("this '{' is never closed", "SYNTAX", open);
    return sentences;
  }

  void Statement(Sentence& s) {
    const Nested nested(*this);
    const std::string_view word = next_.text;
    s.keyword = Name("a statement");
    if (word == "target") {
      s.kind = Sentence::Kind::kTarget;
      s.name = Name("a target");
    } else if (word == "const" || word == "let") {
      s.kind = word == "let" ? Sentence::Kind::kLet : Sentence::Kind::kConst;
      s.name = Name();
      Expect("=");
      s.parts.push_back(Binary());
    } else if (ParseRole(word)) {
      Buffer(s);
    } else if (word == "require") {
      s.kind = Sentence::Kind::kRequire;
      s.parts.push_back(Binary());
    } else if (word == "for") {
      For(s);
    } else if (word == "if") {
      If(s);
    } else if (word == "param") {
      Param(s);
    } else if (word == "tunable") {
      Tunable(s);
    } else if (word == "kernel") {
      Kernel(s);
    } else if (word == "include") {
      s.kind = Sentence::Kind::kInclude;
      s.parts.push_back(String());
    } else if (word == "proc" || word == "entry") {
      NamedBlock(s);
    } else {
      Launch(s);
    }
  }

  void Buffer(Sentence& s) {
    s.kind = Sentence::Kind::kBuffer;
    s.name = Name();
    Expect(":");
    s.parts.push_back(Type());
    RangeClause(s);
    if (s.keyword.text != "static") return;
    Expect("=");
    s.parts.push_back(Binary());
    if (s.clauses.empty()) RangeClause(s);
  }

  void Param(Sentence& s) {
    s.kind = Sentence::Kind::kParam;
    s.name = Name();
    Expect(":");
    s.parts.push_back(Word());
    RangeClause(s);
  }

  void RangeClause(Sentence& s) {
    if (next_.text != "in") return;
    const Token word = Advance();
    Expression range = IndexOrRange();
    if (range.kind != Kind::kRange) Fail("'..'");
    s.clauses.push_back(Keyword(word, std::move(range)));
  }

  void Tunable(Sentence& s) {
    s.kind = Sentence::Kind::kTunable;
    s.name = Name();
    Expect("=");
    s.parts.push_back(Binary());
    Expect("in");
    s.parts.push_back(Braces(&Parser::Binary));
  }

  void Kernel(Sentence& s) {
    s.kind = Sentence::Kind::kKernel;
    s.name = Name();
    Expect("(");
    Items(&Parser::Parameter, ")", s.parts);
    if (next_.text != "from") Fail("'from'");
    while (next_.text == "requires" ||
           ((next_.text == "from" || next_.text == "symbol" || next_.text == "flags") &&
            s.Clause(next_.text) == nullptr)) {
      const Token word = Advance();
      s.clauses.push_back(Keyword(word, word.text == "requires" ? Binary() : String()));
    }
  }

  void NamedBlock(Sentence& s) {
    s.kind = s.keyword.text == "proc" ? Sentence::Kind::kProc : Sentence::Kind::kEntry;
    s.name = Name();
    if (s.kind == Sentence::Kind::kProc) {
      Expect("(");
      Items(&Parser::Word, ")", s.parts);
    }
    s.body = Block();
  }

  void Launch(Sentence& s) {
    s.kind = Sentence::Kind::kLaunch;
    if (Accept("<<<")) {
      Items(&Parser::Binary, ">>>", s.parts);
      if (s.parts.size() != 2 && s.parts.size() != 3) {
        throw Error("a launch takes <<<grid, block>>> or <<<grid, block, shared_bytes>>>", "SYNTAX",
                    s.keyword.location);
      }
    } else if (next_.text != "(") {
      s.name = next_;  // Most likely, that is what it meant to declare.
      throw Error(
          fmt::format("'{}' starts neither a declaration nor a launch{}", s.keyword.text,
                      SuggestionFor(s.keyword.text,
                                    {"target", "const", "let", "input", "weight", "static",
                                     "output", "state", "temp", "require", "for", "if", "param",
                                     "tunable", "kernel", "include", "proc", "entry"})),
          "SYNTAX", s.keyword.location);
    }
    s.parts.insert(s.parts.begin(), Call(s.keyword));
    while (Accept("assume")) {
      const Token kind = Name("a kind of obligation");
      s.clauses.push_back(Keyword(kind, String()));
    }
  }

  void For(Sentence& s) {
    s.kind = Sentence::Kind::kFor;
    s.name = Name();
    Expect("in");
    s.parts.push_back(Binary());
    Expect("..");
    s.parts.push_back(Binary());
    if (Accept("step")) s.parts.push_back(Binary());
    s.body = Block();
  }

  void If(Sentence& s) {
    s.kind = Sentence::Kind::kIf;
    s.parts.push_back(Binary());
    s.body = Block();
    SkipLineEnds();
    if (!Accept("else")) return;
    if (next_.text == "if") {
      Statement(s.otherwise.emplace_back());
    } else {
      s.otherwise = Block();
    }
  }

  // The expression that runs from `start` to the last token taken.
  Expression Finish(Kind kind, Token token, std::vector<Expression> operands,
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

  Expression Join(Kind kind, Token token, Expression first, Expression second) const {
    const Location start = first.start;
    std::vector<Expression> operands;
    operands.push_back(std::move(first));
    operands.push_back(std::move(second));
    return Finish(kind, std::move(token), std::move(operands), start);
  }

  // Up to and including `close`.
  void Items(Expression (Parser::*item)(), std::string_view close, std::vector<Expression>& items) {
    for (SkipLineEnds(); !Accept(close); SkipLineEnds()) {
      items.push_back((this->*item)());
      SkipLineEnds();
      if (next_.text != close && !Accept(",")) Fail(fmt::format("',' or '{}'", close));
    }
  }

  Expression Braces(Expression (Parser::*item)()) {
    const Nested nested(*this);
    const Token open = next_;
    Expect("{");
    std::vector<Expression> items;
    Items(item, "}", items);
    return Finish(Kind::kStruct, open, std::move(items), open.location);
  }

  Expression Keyword(const Token& name, Expression operand) const {
    std::vector<Expression> operands;
    operands.push_back(std::move(operand));
    return Finish(Kind::kKeyword, name, std::move(operands), name.location);
  }

  Expression Word() {
    const Token name = Name();
    return Finish(Kind::kName, name, {}, name.location);
  }

  Expression String() {
    if (next_.kind != kString) Fail("a string in double quotes");
    const Token string = Advance();
    return Finish(Kind::kString, string, {}, string.location);
  }

  Expression Parameter() {
    const Token name = Name("a parameter's name");
    Expect(":");
    return Keyword(name, ParameterType());
  }

  // Its name may be left out.
  Expression Field() {
    Expression type = ParameterType();
    return type.kind == Kind::kName && Accept(":") ? Keyword(type.token, ParameterType()) : type;
  }

  Expression ParameterType() {
    if (next_.text == "{") return Braces(&Parser::Field);
    const bool is_const = Accept("const");
    const Token element = Name("a type");
    const Kind kind = !Accept("*") ? Kind::kName : is_const ? Kind::kConstPointer : Kind::kPointer;
    return Finish(kind, element, {}, element.location);
  }

  Expression Binary() { return BinaryAbove(0); }

  Expression BinaryAbove(int level) {
    Expression left = Unary();
    while (Precedence(next_) > level) {
      const Token symbol = Advance();
      Expression right = BinaryAbove(Precedence(symbol));
      left = Join(Kind::kOperator, symbol, std::move(left), std::move(right));
    }
    return left;
  }

  Expression Unary() {
    const Nested nested(*this);
    if (next_.text != "-" && next_.text != "+" && next_.text != "!") return Postfix();
    const Token symbol = Advance();
    std::vector<Expression> operands;
    operands.push_back(Unary());
    return Finish(Kind::kOperator, symbol, std::move(operands), symbol.location);
  }

  Expression Postfix() {
    const Location start = next_.location;
    Expression value = Primary();
    while (next_.text == "[" || next_.text == "as") {
      const Token symbol = Advance();
      std::vector<Expression> operands;
      operands.push_back(std::move(value));
      if (symbol.text == "as") {
        operands.push_back(Type());
      } else {
        Items(&Parser::IndexOrRange, "]", operands);
      }
      value = Finish(symbol.text == "as" ? Kind::kView : Kind::kIndex, symbol, std::move(operands),
                     start);
    }
    return value;
  }

  Expression Primary() {
    const Token token = next_;
    if (Accept("(")) {
      Expression inner = Binary();
      if (Accept(",")) {
        std::vector<Expression> items;
        items.push_back(std::move(inner));
        Items(&Parser::Binary, ")", items);
        return Finish(Kind::kTuple, token, std::move(items), token.location);
      }
      Expect(")");
      return Finish(inner.kind, inner.token, std::move(inner.operands), token.location);
    }
    if (Accept("[")) {
      std::vector<Expression> items;
      Items(&Parser::Binary, "]", items);
      return Finish(Kind::kList, token, std::move(items), token.location);
    }
    if (token.kind != kName && token.kind != kNumber) Fail("a value");
    Advance();
    if (token.kind == kName && next_.text == "(") return Call(token);
    return Finish(token.kind == kName ? Kind::kName : Kind::kNumber, token, {}, token.location);
  }

  Expression Call(const Token& name) {
    Expect("(");
    std::vector<Expression> arguments;
    Items(&Parser::Argument, ")", arguments);
    return Finish(Kind::kCall, name, std::move(arguments), name.location);
  }

  Expression Argument() {
    Expression value = ValueOrStruct();
    return value.kind == Kind::kName && Accept("=") ? Keyword(value.token, ValueOrStruct()) : value;
  }

  Expression ValueOrStruct() {
    return next_.text == "{" ? Braces(&Parser::ValueOrStruct) : Binary();
  }

  Expression IndexOrRange() {
    Expression first = Binary();
    if (next_.text != "..") return first;
    const Token dots = Advance();
    Expression last = Binary();
    return Join(Kind::kRange, dots, std::move(first), std::move(last));
  }

  Expression Type() {
    const Token element = Name("an element type");
    Expect("[");
    std::vector<Expression> dimensions;
    Items(&Parser::Binary, "]", dimensions);
    return Finish(Kind::kType, element, std::move(dimensions), element.location);
  }

  Lexer lexer_;
  Mistakes& mistakes_;
  Token next_{kEndOfLine};
  Token last_{};
  int depth_ = 0;
};

}  // namespace

std::vector<Sentence> ParseSentences(std::shared_ptr<const SourceFile> source, Mistakes& mistakes) {
  return Parser(std::move(source), mistakes).File();
}

Expression ParseExpression(std::shared_ptr<const SourceFile> source) {
  Mistakes none;
  return Parser(std::move(source), none).LoneExpression();
}

}  // namespace doorbell::plan
