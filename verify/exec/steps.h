// How far one trip of a loop moves a register, where the trip makes choices.
//
//     after     c ? x + 4 : x
//     step      c ? 4 : 0
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

// `after` less `before`, with `before` taken out of each choice whose sides both add to it.
Expr StepOf(const Variable& before, const Expr& after);

// Congruent to `whole`, which joins two words, modulo 2^64. Where both words choose whether to move
// on from what `has_base` finds, such as a pointer, it has a choice of the step instead.
Expr WithChoicesAsSteps(Expr whole, const std::function<bool(const Expr&)>& has_base);

// The step of a 64-bit value in two words, modulo 2^64. Nothing if the step rests on the value.
std::optional<Expr> StepOfPair(const Variable& low, const Variable& high, const Expr& low_after,
                               const Expr& high_after);

// The values that `value` chooses among: itself, if it makes no choice or too many.
std::vector<Expr> AlternativesOf(const Expr& value);

// Divides every value. Unlike Expr::CommonDivisor, it looks into choices.
Int StrideOf(const Expr& value);

// The variables that go into `value` other than by deciding a choice or a test.
std::set<Variable> IngredientsOf(const Expr& value);

}  // namespace doorbell::verify
