#include "verify/exec/steps.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

constexpr size_t kAlternativeLimit = 40;

// The choice that `term` is a multiple of, or null.
const Atom* ChoiceOfTerm(const Term& term) {
  const bool is_choice = term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::kSelect;
  return is_choice ? term.factors[0].get() : nullptr;
}

// Rewrites c ? x + a : x + b as x + (c ? a : b), from the inside out.
class Factoring {
 public:
  explicit Factoring(const Variable& variable) : variable_(variable) {}

  Expr operator()(const Expr& value) {
    Expr sum = value.constant();
    for (const Term& term : value.terms()) {
      const Atom* choice = ChoiceOfTerm(term);
      sum =
          sum + (choice != nullptr ? Factored(*choice, term) * term.coefficient : Expr(0, {term}));
    }
    return sum;
  }

 private:
  Expr Factored(const Atom& choice, const Term& term) {
    if (const auto found = done_.find(&choice); found != done_.end()) return found->second;
    const Expr a = (*this)(choice.operands[1]);
    const Expr b = (*this)(choice.operands[2]);
    const bool both_add = a.CoefficientOf(variable_) == 1 && b.CoefficientOf(variable_) == 1;
    return done_[&choice] =
               both_add ? b + Select(choice.operands[0], a - b, 0) : Expr(0, {{1, term.factors}});
  }

  const Variable& variable_;
  std::unordered_map<const Atom*, Expr> done_;
};

}  // namespace

Expr StepOf(const Variable& before, const Expr& after) { return Factoring(before)(after) - before; }

Expr WithChoicesAsSteps(Expr whole, const std::function<bool(const Expr&)>& has_base) {
  Expr steps;
  while (true) {
    const std::vector<AtomPtr> atoms = whole.Atoms();
    const auto outermost = std::find_if(atoms.rbegin(), atoms.rend(), [&](const AtomPtr& atom) {
      return atom->kind == Atom::Kind::kSelect &&
             (has_base(atom->operands[1]) || has_base(atom->operands[2]));
    });
    if (outermost == atoms.rend()) break;
    const Expr& condition = (*outermost)->operands[0];
    const Expr if_true = Reduced(whole.Choosing(condition, true), 64);
    const Expr if_false = Reduced(whole.Choosing(condition, false), 64);
    const Expr step = Reduced(if_true - if_false, 64);
    if (has_base(step)) break;
    // Go on with the side that has not moved, which is the simpler.
    const bool moves = if_false.Atoms().size() <= if_true.Atoms().size();
    steps = steps + (moves ? Select(condition, step, 0) : Select(condition, 0, -step));
    whole = moves ? if_false : if_true;
  }
  return whole + steps;
}

std::optional<Expr> StepOfPair(const Variable& low, const Variable& high, const Expr& low_after,
                               const Expr& high_after) {
  const auto has_pair = [&](const Expr& value) {
    const std::set<Variable> ingredients = IngredientsOf(value);
    return ingredients.contains(low) || ingredients.contains(high);
  };
  const Int word = Int::Pow2(32);
  const Expr after = WithChoicesAsSteps(Wrapped(low_after, 32) + high_after * word, has_pair);
  const Expr step = Reduced(after - low - high * word, 64);
  return has_pair(step) ? std::nullopt : std::optional(step);
}

std::vector<Expr> AlternativesOf(const Expr& value) {
  std::set<Expr, ExprOrder> seen = {value};
  std::vector<Expr> pending = {value};
  std::vector<Expr> alternatives;
  while (!pending.empty()) {
    const Expr next = std::move(pending.back());
    pending.pop_back();
    const auto term = std::ranges::find_if(next.terms(), ChoiceOfTerm);
    if (term == next.terms().end()) {
      alternatives.push_back(next);
      continue;
    }
    for (const int side : {1, 2}) {
      const Expr made =
          next - Expr(0, {*term}) + ChoiceOfTerm(*term)->operands[side] * term->coefficient;
      if (seen.insert(made).second) pending.push_back(made);
    }
    if (seen.size() > 2 * kAlternativeLimit) return {value};
  }
  return alternatives;
}

Int StrideOf(const Expr& value) {
  std::unordered_map<const Atom*, Int> strides;
  const auto stride_of = [&](const Expr& sum) {
    Int stride = Abs(sum.constant());
    for (const Term& term : sum.terms()) {
      const Atom* choice = ChoiceOfTerm(term);
      stride = Gcd(stride, term.coefficient * (choice != nullptr ? strides.at(choice) : 1));
    }
    return stride;
  };
  for (const AtomPtr& atom : value.Atoms()) {
    if (atom->kind != Atom::Kind::kSelect) continue;
    strides[atom.get()] = Gcd(stride_of(atom->operands[1]), stride_of(atom->operands[2]));
  }
  return stride_of(value);
}

std::set<Variable> IngredientsOf(const Expr& value) {
  std::set<Variable> ingredients;
  std::unordered_set<const Atom*> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& sum) {
    for (const Term& term : sum.terms()) {
      for (const AtomPtr& atom : term.factors) {
        if (!seen.insert(atom.get()).second) continue;
        using enum Atom::Kind;
        if (atom->kind == kVariable) ingredients.emplace(atom);
        if (atom->kind == kQuotient || atom->kind == kRemainder) visit(atom->operands[0]);
        if (atom->kind == kQuotient || atom->kind == kRemainder || atom->kind == kSelect) {
          visit(atom->operands[1]);
        }
        if (atom->kind == kSelect) visit(atom->operands[2]);
      }
    }
  };
  visit(value);
  return ingredients;
}

}  // namespace doorbell::verify
