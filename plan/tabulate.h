#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "program/expr/expr.h"

namespace doorbell {

inline constexpr int kTableLimit = 1024;

// Takes whether the first of two halves is meant, and the result for each.
using JoinHalves = std::function<Expr(const Expr& is_low, const Expr& low, const Expr& high)>;

// Joins the value of `leaf` in every iteration of `counters`. Past kTableLimit iterations it throws
// a LimitError about `what`.
Expr Tabulate(const std::vector<Variable>& counters, std::string_view what,
              const std::function<Expr(const Substitution&)>& leaf, const JoinHalves& join);

}  // namespace doorbell
