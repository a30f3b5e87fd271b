#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/element_type.h"
#include "base/int.h"
#include "plan/builder.h"
#include "plan/lexer.h"
#include "plan/number.h"
#include "plan/slice.h"
#include "plan/syntax.h"
#include "program/expr/expr.h"
#include "program/expr/real.h"

namespace doorbell {

// Gives expressions their values, and keeps the names that are in scope.
class Evaluator {
 public:
  using Expression = plan::Expression;
  using Value = std::variant<Expr, double, Real, Slice, std::nullptr_t>;
  using Names = std::map<std::string, Value, std::less<>>;

  explicit Evaluator(Builder& builder) : builder_(builder), scopes_(1) {}

  void OpenScope() { scopes_.emplace_back(); }
  void CloseScope() { scopes_.pop_back(); }
  void Define(const plan::Token& name, Value value);
  // How many names have been declared so far. A proc or a kernel keeps this, so that it later sees
  // only the top-level names declared before it.
  size_t horizon() const { return definitions_; }
  // Runs `body` with only `names` in scope, and the top-level names that were declared before
  // `horizon`. `names` hides those.
  void InFrame(size_t horizon, const Names& names, const Builder::Body& body);

  Value Evaluate(const Expression& expression);
  // These throw Error for a value of another kind.
  Expr Integer(const Expression& expression);
  // Evaluates the condition of a `require`. Only there may floats that depend on params be
  // compared.
  Expr Required(const Expression& expression);
  Int Constant(const Expression& expression);
  Number NumberOf(const Expression& expression);
  Slice SliceOf(const Expression& expression);
  static ElementType ElementTypeOf(const Expression& type);

 private:
  struct Definition {
    Value value;
    size_t ordinal;
  };
  struct Frame {
    size_t first_scope = 0;
    size_t horizon = 0;
  };

  Value Lookup(const plan::Token& name) const;
  Value Unary(const Expression& expression);
  Value Binary(const Expression& expression);
  Expr ShortCircuit(const Expression& expression);
  Expr IntegerOperation(const Expression& expression, const Expr& a, const Expr& b);
  Value FloatOperation(const Expression& expression, std::string_view symbol, const Real& a,
                       const Real& b);
  // Returns `real` as a double if it is constant, and otherwise unchanged.
  Value Folded(const Expression& expression, const Real& real);
  Value Function(const Expression& call);
  Slice Indexed(const Expression& expression);
  Slice Viewed(const Expression& expression);
  // Requires `condition`, and returns `value`. If the condition is false outright it returns 1, so
  // that a bad divisor or shift count is never used.
  Expr Provided(const Expr& condition, const char* problem, const Expr& value,
                const Expression& at);

  Builder& builder_;
  std::vector<std::map<std::string, Definition, std::less<>>> scopes_;
  Frame frame_;
  size_t definitions_ = 0;
  bool is_in_require_ = false;
};

}  // namespace doorbell
