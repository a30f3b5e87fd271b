#include "verify/solve/solver.h"

#include "base/diagnostic.h"
#include "base/int.h"
#include "verify/solve/atoms.h"
#include "verify/solve/digits.h"
#include "verify/solve/nonlinear.h"
#include "verify/solve/out_of_budget.h"

namespace doorbell::verify {
namespace {

constexpr int kWalkBudget = 20'000;
// Of the budget, for a query that is only a short cut or a tidier counterexample.
constexpr unsigned kQuickShare = 20;
// What a query costs before Z3 counts anything, in its units.
constexpr uint64_t kQueryOverhead = 1000;
// Of lemmas, for a condition that is not linear.
constexpr int kQuickRounds = 4;
constexpr int kRounds = 24;

// Values count only once they have been evaluated.
Answer Confirmed(const Expr& condition, Answer answer) {
  if (answer.status != Answer::kFound) return {answer.status};
  for (const auto& [variable, value] : answer.values) {
    if (!variable.range().Contains(value)) return {};
  }
  return condition.Evaluate(answer.values) != 0 ? answer : Answer{};
}

}  // namespace

Solver::Solver(unsigned budget, std::string purpose)
    : Solver(budget, std::move(purpose), std::make_shared<SmallQueries>(budget / kQuickShare + 1)) {
}

void Solver::CountQuery() {
  if (total_budget_ &&
      (++queries_ * kQueryOverhead + smt_.spent() > *total_budget_ || smt_.stops() > 0)) {
    throw LimitError(std::string(kOutOfBudget));
  }
}

std::optional<Answer::Status> Solver::Glance(const Expr& condition) {
  if (condition.IsConstant()) return condition.Is(0) ? Answer::kNone : Answer::kFound;
  CountQuery();
  return small_->Ask(condition, purpose_, small_stops_);
}

bool Solver::IsImpossible(const Expr& condition) {
  return Glance(condition) != Answer::kFound && FindAny(condition).status == Answer::kNone;
}

bool Solver::IsPlainlyImpossible(const Expr& condition) {
  return Glance(condition) != Answer::kFound && FindQuickly(condition).status == Answer::kNone;
}

Answer Solver::Ask(const Expr& condition, Encoding encoding, unsigned budget) {
  if (condition.IsConstant()) return {condition.Is(0) ? Answer::kNone : Answer::kFound};
  const uint64_t end = smt_.spent() + budget;
  const auto check = [&](const Expr& query) -> Answer {
    if (query.IsConstant()) return {query.Is(0) ? Answer::kNone : Answer::kFound};
    if (smt_.spent() >= end) return {};
    CountQuery();
    return smt_.Check(query, encoding, end - smt_.spent(), purpose_);
  };
  if (encoding == Encoding::kIntegers && !IsLinear(condition)) {
    const int rounds = budget < budget_ ? kQuickRounds : kRounds;
    try {
      return Confirmed(condition, DecideNonlinear(condition, rounds, check));
    } catch (const LimitError&) {
      CountQuery();  // Throws again if it was the total budget, and not an overflow.
      return {};
    }
  }
  const DigitForm form = ToDigitForm(condition);
  const Answer answer = check(form.condition);
  return Confirmed(condition, {answer.status, form.OriginalValues(answer.values)});
}

Answer Solver::FindQuickly(const Expr& condition) {
  const auto [known, is_new] = answers_.try_emplace(condition);
  if (!is_new) return known->second;
  // Values come only from this solver's own context, so that they are the same in every run.
  const Answer::Status status = Glance(condition).value_or(Answer::kFound);
  known->second = status == Answer::kFound
                      ? Ask(condition, Encoding::kIntegers, budget_ / kQuickShare + 1)
                      : Answer{status};
  return known->second;
}

Answer Solver::FindAny(const Expr& condition) {
  Answer answer = FindQuickly(condition);
  if (answer.status != Answer::kUnknown || !exhausted_.insert(condition).second) return answer;
  const bool is_linear = IsLinear(condition);
  answer = Ask(condition, is_linear ? Encoding::kBitVectors : Encoding::kIntegers, budget_);
  if (answer.status == Answer::kUnknown) {
    answer = Ask(condition, is_linear ? Encoding::kIntegers : Encoding::kBitVectors, budget_);
  }
  if (answer.status == Answer::kUnknown) {
    answer = Bisect(condition, {}, kWalkBudget);
    if (answer.status != Answer::kUnknown) ++walks_;
  }
  return answers_[condition] = answer;
}

Answer Solver::Find(const Expr& condition, const std::vector<Variable>& order,
                    const std::vector<Variable>& details) {
  Answer best = FindAny(condition);
  if (best.status != Answer::kFound) return best;
  Expr rest = condition;
  // A total budget is better spent on the next query than on the very first iteration.
  const auto find = total_budget_ ? &Solver::FindQuickly : &Solver::FindAny;
  for (const Variable& variable : order) Lower(variable, find, rest, best.values);
  for (const Variable& variable : details) Lower(variable, &Solver::FindQuickly, rest, best.values);
  return best;
}

void Solver::Lower(const Variable& variable, Answer (Solver::*find)(const Expr&), Expr& condition,
                   Assignment& values) {
  Int& value = values.try_emplace(variable, variable.range().least).first->second;
  // The least value is the likeliest, so it is tried before any halving.
  for (Int least = variable.range().least, limit = least; least < value;
       limit = least + (value - least) / 2) {
    const Answer lower = (this->*find)(All({condition, LessEqual(variable, limit)}));
    if (lower.status != Answer::kFound) {
      least = limit + 1;
      continue;
    }
    value = variable.range().least;  // Unless the condition mentions it.
    for (const auto& [other, other_value] : lower.values) values[other] = other_value;
  }
  condition = condition.Substitute({{variable, value}});
}

}  // namespace doorbell::verify
