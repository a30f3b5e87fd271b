#include "verify/solve/strides.h"

#include <algorithm>
#include <utility>

#include "verify/solve/atoms.h"

namespace doorbell::verify {

Expr Strides::Straight() const {
  Expr sum;
  for (const auto& [digit, stride] : of) sum = sum + stride * digit;
  return sum;
}

Strides StridesOf(const Expr& expr, const std::vector<Variable>& digits) {
  const auto moves = [&](const AtomPtr& factor) {
    return factor->kind == Atom::Kind::kVariable ? std::ranges::count(digits, Variable(factor)) > 0
                                                 : MentionsAny(AsExpr(factor), digits);
  };
  Strides strides;
  std::vector<Term> bent;
  std::vector<Term> fixed;
  for (Term term : expr.terms()) {
    const auto first = std::ranges::find_if(term.factors, moves);
    if (first == term.factors.end()) {
      fixed.push_back(std::move(term));
    } else if ((*first)->kind != Atom::Kind::kVariable ||
               std::any_of(first + 1, term.factors.end(), moves)) {
      bent.push_back(std::move(term));
    } else {
      Expr& stride = strides.of[Variable(*first)];
      term.factors.erase(first);
      stride = stride + Expr(0, {std::move(term)});
    }
  }
  strides.bent = {0, std::move(bent)};
  strides.fixed = {expr.constant(), std::move(fixed)};
  return strides;
}

bool MentionsAny(const Expr& expr, const std::vector<Variable>& variables) {
  return !variables.empty() && std::ranges::any_of(expr.Variables(), [&](const Variable& v) {
    return std::ranges::count(variables, v) > 0;
  });
}

bool MentionsOnly(const Expr& expr, const std::vector<Variable>& variables) {
  return std::ranges::all_of(
      expr.Variables(), [&](const Variable& v) { return std::ranges::count(variables, v) > 0; });
}

Int Typical(const Expr& expr) {
  if (expr.IsConstant()) return expr.constant();
  Assignment greatest;
  for (const Variable& variable : expr.Variables()) greatest[variable] = variable.range().most;
  return expr.Evaluate(greatest);
}

std::optional<Expr> ExcessOf(const Expr& conjunct) {
  const auto is_test = [](const Atom* atom) {
    return atom != nullptr && atom->kind == Atom::Kind::kIsNegative;
  };
  if (is_test(conjunct.AsAtom())) return conjunct.AsAtom()->operands[0];
  const Expr negation = 1 - conjunct;
  if (is_test(negation.AsAtom())) return -1 - negation.AsAtom()->operands[0];
  return std::nullopt;
}

}  // namespace doorbell::verify
