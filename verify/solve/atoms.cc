#include "verify/solve/atoms.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace doorbell::verify {

Expr AsExpr(const AtomPtr& atom) { return {0, {{1, {atom}}}}; }

Expr WithOperands(const Atom& atom, const std::vector<Expr>& operands) {
  switch (atom.kind) {
    case Atom::Kind::kQuotient:
      return operands[1].Is(0) ? 0 : operands[0] / operands[1];
    case Atom::Kind::kRemainder:
      return operands[1].Is(0) ? operands[0] : operands[0] % operands[1];
    case Atom::Kind::kIsNegative:
      return Less(operands[0], 0);
    case Atom::Kind::kIsZero:
      return Equal(operands[0], 0);
    case Atom::Kind::kAll:
      return All(operands);
    case Atom::Kind::kSelect:
      return Select(operands[0], operands[1], operands[2]);
    case Atom::Kind::kVariable:
      break;
  }
  throw std::logic_error("a variable has no operands");
}

Expr ReplaceAtoms(const Expr& expr,
                  const std::function<std::optional<Expr>(const AtomPtr&)>& replace) {
  std::unordered_map<const Atom*, Expr> changed;
  const auto is_changed = [&](const AtomPtr& atom) { return changed.contains(atom.get()); };
  const auto rebuilt = [&](const Expr& sum) {
    std::vector<Term> terms;
    bool changes = false;
    for (const Term& term : sum.terms()) {
      if (std::ranges::none_of(term.factors, is_changed)) {
        terms.push_back(term);
        continue;
      }
      changes = true;
      Expr product = term.coefficient;
      for (const AtomPtr& factor : term.factors) {
        product = product * (is_changed(factor) ? changed.at(factor.get()) : AsExpr(factor));
      }
      terms.push_back({product.constant(), {}});
      terms.insert(terms.end(), product.terms().begin(), product.terms().end());
    }
    return changes ? Expr(sum.constant(), std::move(terms)) : sum;
  };
  for (const AtomPtr& atom : expr.Atoms()) {
    if (std::optional<Expr> replacement = replace(atom)) {
      changed.emplace(atom.get(), std::move(*replacement));
      continue;
    }
    std::vector<Expr> operands(atom->operands.size());
    std::ranges::transform(atom->operands, operands.begin(), rebuilt);
    if (operands != atom->operands) changed.emplace(atom.get(), WithOperands(*atom, operands));
  }
  return rebuilt(expr);
}

std::vector<Expr> SumsIn(const Expr& expr) {
  std::vector<Expr> sums = {expr};
  for (const AtomPtr& atom : expr.Atoms()) {
    sums.insert(sums.end(), atom->operands.begin(), atom->operands.end());
  }
  return sums;
}

std::vector<Expr> ConjunctsOf(const Expr& condition) {
  const Atom* atom = condition.AsAtom();
  if (atom != nullptr && atom->kind == Atom::Kind::kAll) return atom->operands;
  return {condition};
}

Expr CofactorIn(const Expr& sum, const AtomPtr& atom) {
  std::vector<Term> terms;
  for (Term term : sum.terms()) {
    const auto found = std::ranges::find(term.factors, atom);
    if (found == term.factors.end()) continue;
    term.factors.erase(found);
    terms.push_back(std::move(term));
  }
  return {0, std::move(terms)};
}

bool HasProducts(const Expr& sum) {
  return std::ranges::any_of(sum.terms(), [](const Term& term) { return term.factors.size() > 1; });
}

bool DividesByUnknown(const Atom& atom) {
  return (atom.kind == Atom::Kind::kQuotient || atom.kind == Atom::Kind::kRemainder) &&
         !atom.operands[1].IsConstant();
}

bool IsLinear(const Expr& expr) {
  return !HasProducts(expr) && std::ranges::none_of(expr.Atoms(), [](const AtomPtr& atom) {
    return DividesByUnknown(*atom) || std::ranges::any_of(atom->operands, HasProducts);
  });
}

}  // namespace doorbell::verify
