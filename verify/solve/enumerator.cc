#include "verify/solve/enumerator.h"

#include <algorithm>
#include <unordered_map>

namespace doorbell::verify {
namespace {

using Kind = Atom::Kind;

// An Expr, with its atoms as places in one array of values.
struct Sum {
  Int constant;
  std::vector<std::pair<Int, std::vector<size_t>>> terms;

  Int In(const std::vector<Int>& values) const {
    Int sum = constant;
    for (const auto& [coefficient, factors] : terms) {
      Int product = coefficient;
      for (const size_t factor : factors) product *= values[factor];
      sum += product;
    }
    return sum;
  }
};

class Evaluator {
 public:
  Sum Add(const Expr& expr) {
    for (const AtomPtr& atom : expr.Atoms()) {
      if (!places_.emplace(atom.get(), values_.size()).second) continue;
      if (atom->kind == Kind::kVariable) {
        variables.emplace_back(values_.size(), atom->range);
      } else {
        Step& step = steps_.emplace_back(Step{atom->kind, values_.size()});
        for (const Expr& operand : atom->operands) step.operands.push_back(SumOf(operand));
      }
      values_.push_back(atom->range.least);
    }
    return SumOf(expr);
  }

  size_t size() const { return values_.size(); }
  size_t steps() const { return steps_.size(); }
  Int ValueOf(const Sum& sum) const { return sum.In(values_); }

  void Run(size_t first, size_t last) {
    for (const Step& step : std::span(steps_).subspan(first, last - first)) {
      values_[step.place] = Result(step);
    }
  }

  // Returns false after the last case.
  bool Advance() {
    return std::ranges::any_of(variables, [&](const auto& variable) {
      Int& value = values_[variable.first];
      const bool carries = value == variable.second.most;
      value = carries ? variable.second.least : value + 1;
      return !carries;
    });
  }

  std::vector<std::pair<size_t, Interval>> variables;

 private:
  struct Step {
    Kind kind;
    size_t place;
    std::vector<Sum> operands;
  };

  Sum SumOf(const Expr& expr) const {
    Sum sum{expr.constant()};
    for (const Term& term : expr.terms()) {
      auto& factors = sum.terms.emplace_back(term.coefficient, std::vector<size_t>()).second;
      for (const AtomPtr& factor : term.factors) factors.push_back(places_.at(factor.get()));
    }
    return sum;
  }

  Int Result(const Step& step) const {
    const auto operand = [&](size_t i) { return step.operands[i].In(values_); };
    switch (step.kind) {
      case Kind::kQuotient:
        return operand(1) == 0 ? 0 : operand(0) / operand(1);
      case Kind::kRemainder:
        return operand(1) == 0 ? operand(0) : operand(0) % operand(1);
      case Kind::kIsNegative:
        return operand(0) < 0;
      case Kind::kIsZero:
        return operand(0) == 0;
      case Kind::kAll:
        return std::ranges::all_of(step.operands,
                                   [&](const Sum& sum) { return sum.In(values_) != 0; });
      default:
        return operand(operand(0) != 0 ? 1 : 2);
    }
  }

  std::unordered_map<const Atom*, size_t> places_;
  std::vector<Int> values_;
  std::vector<Step> steps_;
};

}  // namespace

bool Enumerate(const Expr& guard, const std::vector<Expr>& exprs, int64_t& budget,
               const std::function<void(std::span<const Int>)>& visit) {
  if (guard.Is(0)) return true;
  Evaluator evaluator;
  const Sum holds = evaluator.Add(guard);
  const size_t guard_steps = evaluator.steps();
  std::vector<Sum> sums;
  sums.reserve(exprs.size());
  for (const Expr& expr : exprs) sums.push_back(evaluator.Add(expr));
  Int cost = evaluator.size() + 1;
  for (const auto& [place, range] : evaluator.variables) {
    if (range.most - range.least >= budget || (cost *= range.most - range.least + 1) > budget) {
      return false;
    }
  }
  budget -= cost.As<int64_t>();
  std::vector<Int> values(sums.size());
  do {
    evaluator.Run(0, guard_steps);
    if (evaluator.ValueOf(holds) == 0) continue;
    evaluator.Run(guard_steps, evaluator.steps());
    for (size_t i = 0; i < sums.size(); ++i) values[i] = evaluator.ValueOf(sums[i]);
    visit(values);
  } while (evaluator.Advance());
  return true;
}

}  // namespace doorbell::verify
