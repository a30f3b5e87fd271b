#include "verify/solver.h"

namespace doorbell::verify {
namespace {

constexpr int kWalkBudget = 20'000;

}  // namespace

Answer Solver::FindAny(const Expr& condition) {
  if (condition.IsConstant()) return {condition.Is(0) ? Answer::kNone : Answer::kFound};
  const auto [known, is_new] = answers_.try_emplace(condition);
  Answer& answer = known->second;
  if (!is_new) return answer;
  for (const Encoding encoding : {Encoding::kIntegers, Encoding::kBitVectors}) {
    answer = smt_.Check(condition, encoding);
    if (answer.status == Answer::kNone) return answer;
    if (answer.status == Answer::kFound && condition.Evaluate(answer.values) != 0) return answer;
  }
  answer = Bisect(condition, {}, kWalkBudget);
  if (answer.status != Answer::kUnknown) ++walks_;
  return answer;
}

Answer Solver::Find(const Expr& condition, const std::vector<Variable>& order) {
  Answer best = FindAny(condition);
  if (best.status != Answer::kFound) return best;
  Expr rest = condition;
  for (const Variable& variable : order) {
    Int& value = best.values.try_emplace(variable, variable.range().least).first->second;
    // The least value is the likeliest, so it is tried before any halving.
    for (Int least = variable.range().least, limit = least; least < value;
         limit = least + (value - least) / 2) {
      const Answer lower = FindAny(All({rest, LessEqual(variable, limit)}));
      if (lower.status != Answer::kFound) {
        least = limit + 1;
        continue;
      }
      value = variable.range().least;  // Unless the condition mentions it.
      for (const auto& [other, other_value] : lower.values) best.values[other] = other_value;
    }
    rest = rest.Substitute({{variable, value}});
  }
  return best;
}

}  // namespace doorbell::verify
