#include "verify/solve/nonlinear.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/int.h"
#include "verify/solve/atoms.h"
#include "verify/solve/digits.h"
#include "verify/solve/products.h"
#include "verify/solve/restate.h"

namespace doorbell::verify {
namespace {

// The variables of the factor that is best fixed next: a divisor, or else the factor of most
// products for the fewest variables.
std::set<Variable> NextStride(const Expr& condition) {
  for (const AtomPtr& atom : condition.Atoms()) {
    if (DividesByUnknown(*atom)) return atom->operands[1].Variables();
  }
  std::map<Expr, int64_t, ExprOrder> counts;
  for (const Expr& sum : SumsIn(condition)) {
    for (const Term& term : sum.terms()) {
      if (term.factors.size() == 1) continue;
      for (const AtomPtr& factor : term.factors) ++counts[AsExpr(factor)];
    }
  }
  if (counts.empty()) return {};
  return std::ranges::min_element(counts, {},
                                  [](const auto& entry) {
                                    const Interval range = entry.first.Range();
                                    return std::tuple(entry.first.Variables().size(), -entry.second,
                                                      range.most - range.least);
                                  })
      ->first.Variables();
}

// Fixes variables near their `values` until `condition` is linear, and returns them.
Substitution FixStrides(Expr& condition, const Assignment& values) {
  Substitution fixed;
  for (std::set<Variable> next; !(next = NextStride(condition)).empty();) {
    for (const Variable& variable : next) {
      const auto [least, most] = variable.range();
      fixed[variable] = std::clamp(Expr(variable).Evaluate(values), least, most);
    }
    condition = condition.Substitute(fixed);
  }
  return fixed;
}

Answer Refine(const Expr& condition, int rounds, const LinearSolver& solve) {
  DigitForm form = DigitForm::Of(condition);
  NameQuotients(form);
  Products products(form.condition);
  for (int round = 0; round < rounds; ++round) {
    const Answer loose = solve(products.conjuncts());
    if (loose.status != Answer::kFound) return {loose.status};
    const Assignment values = form.Restore(loose).values;
    if (form.condition.Evaluate(loose.values) != 0) return {Answer::kFound, values};
    products.Refine(loose.values);
    if (round % 2 == 0 && round + 1 < rounds) continue;

    Expr rest = condition;
    const Substitution strides = FixStrides(rest, values);
    Answer exact = solve({rest});
    std::vector<Expr> are_these;
    for (const auto& [stride, value] : strides) {
      exact.values[stride] = value.constant();
      are_these.push_back(Equal(form.originals.at(stride), value));
    }
    if (exact.status == Answer::kFound) return exact;
    // An equation may have made a stride a quotient by an unknown, which no lemma can hold.
    const Expr are_others = Not(All(are_these));
    const auto divides = [](const AtomPtr& atom) { return DividesByUnknown(*atom); };
    if (exact.status == Answer::kNone && std::ranges::none_of(are_others.Atoms(), divides)) {
      products.Add(are_others);
    }
  }
  return {};
}

}  // namespace

Answer DecideNonlinear(const Expr& condition, int rounds, const LinearSolver& solve) {
  DigitForm form = DigitForm::Of(condition);
  JoinDigits(form);
  NarrowRanges(form);
  return form.Restore(Refine(form.condition, rounds, solve));
}

}  // namespace doorbell::verify
