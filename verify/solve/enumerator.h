// Evaluates expressions for every value of their variables, quickly. It serves the walks that are
// the last resort for small launches.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// Evaluations of an atom, for one question about one launch.
inline constexpr int64_t kEnumerationBudget = 60'000'000;

// Calls `visit` with the values of `exprs` wherever `guard` holds. Returns false, perhaps having
// visited nothing, if that would take more than `budget`; otherwise takes it off.
bool Enumerate(const Expr& guard, const std::vector<Expr>& exprs, int64_t& budget,
               const std::function<void(std::span<const Int>)>& visit);

}  // namespace doorbell::verify
