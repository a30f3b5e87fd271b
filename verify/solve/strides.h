// An expression as seen by some of its variables, the *digits*. For the digits `row` and `column`,
//
//     4 n row + 4 column + 64 (column / 8) + 4 first + 16
//
// has the strides 4 n and 4, the bent part 64 (column / 8), and the fixed part 4 first + 16.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

struct Strides {
  std::map<Variable, Expr> of;  // No stride mentions a digit, and none is 0.
  Expr bent;
  Expr fixed;

  Expr Straight() const;
};

Strides StridesOf(const Expr& expr, const std::vector<Variable>& digits);

bool MentionsAny(const Expr& expr, const std::vector<Variable>& variables);
bool MentionsOnly(const Expr& expr, const std::vector<Variable>& variables);

// Its value where each variable is at its greatest. Guesses compare strides and sizes by it.
Int Typical(const Expr& expr);

// If `conjunct` is a comparison, an expression that is negative just where it holds.
std::optional<Expr> ExcessOf(const Expr& conjunct);

}  // namespace doorbell::verify
