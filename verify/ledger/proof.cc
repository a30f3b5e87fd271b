#include "verify/ledger/proof.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "program/verdict.h"
#include "verify/ledger/phrase.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

Expr ComesBefore(const std::vector<Expr>& a, const std::vector<Expr>& b, bool if_equal) {
  Expr before = if_equal;
  for (size_t i = std::min(a.size(), b.size()); i-- > 0;) {
    before = Any({Less(a[i], b[i]), All({Equal(a[i], b[i]), before})});
  }
  return before;
}

Expr Iterations::Before(const Assignment& values) const {
  std::vector<Expr> failing;
  failing.reserve(order.size());
  for (const Variable& variable : order) failing.emplace_back(Expr(variable).Evaluate(values));
  return ComesBefore({order.begin(), order.end()}, failing, false);
}

Expr Proof::Unsettled() const {
  if (!failure_) return 1;
  // After one unknown, more of the same would each cost a whole budget.
  return failure_->verdict == Verdict::kRefuted ? iterations_.Before(*failure_->values) : 0;
}

// Most queries need no facts, and are quicker without them.
Expr Proof::WithFacts(const Expr& query) const {
  Expr informed = facts_ ? All({query, facts_(query)}) : query;
  return informed != query && solver_->IsPlainlyImpossible(query) ? 0 : informed;
}

bool Proof::RefuteWith(const Expr& preferred, const Expr& query, const std::vector<Variable>& order,
                       const std::vector<Variable>& details, const Explain& explain) {
  const Answer first = solver_->Find(query, order);
  if (first.status != Answer::kFound) return false;
  Substitution iteration;
  for (const Variable& variable : order) iteration[variable] = first.values.at(variable);
  const Expr narrowed = All({query, preferred}).Substitute(iteration);
  if (solver_->FindQuickly(narrowed).status != Answer::kFound) return false;
  Assignment values = solver_->Find(narrowed, {}, details).values;
  for (const Variable& variable : order) values[variable] = first.values.at(variable);
  std::optional<Explanation> why = explain(values);
  if (why) failure_ = Result::Refuted(std::move(*why), std::move(values));
  return why.has_value();
}

bool Proof::Decide(const Expr& violation, const Explain& explain,
                   const std::vector<Variable>& details, const std::string& subject,
                   const Expr& preferred) {
  const auto purpose =
      solver_->For(subject.empty() ? "can it fail?" : "can it fail at " + subject + "?");
  const Expr query = WithFacts(All({iterations_.reached, Unsettled(), violation}));
  if (query.Is(0)) return holds() || violation.Is(0);
  const std::set<Variable> mentioned = query.Variables();
  std::vector<Variable> order;
  std::ranges::copy_if(iterations_.order, std::back_inserter(order),
                       [&](const Variable& variable) { return mentioned.contains(variable); });

  const int earlier_stops = solver_->stops();
  if (!preferred.IsConstant() && RefuteWith(preferred, query, order, details, explain)) {
    return false;
  }
  const Answer answer = solver_->Find(query, order, details);
  if (answer.status == Answer::kNone) return holds();
  if (answer.status == Answer::kUnknown) {
    GiveUp(Say("the solver {}{}{}",
               solver_->stops() > earlier_stops ? "stalled and was stopped" : "ran out of budget",
               subject.empty() ? "" : " on " + subject,
               order.empty() ? "" : "; narrower params or shorter loops may help"));
  } else if (std::optional<Explanation> why = explain(answer.values)) {
    failure_ = Result::Refuted(std::move(*why), answer.values);
  } else if (holds()) {
    GiveUp(Say("a failure of `{}`{} could not be ruled out, and a replay did not confirm it",
               NameOf(kind_), subject.empty() ? "" : " at " + subject));
    failure_->values = answer.values;
  }
  return false;
}

bool Proof::RuleOut(const Expr& doubt, const Explanation& why) {
  if (!holds()) return doubt.Is(0);
  if (solver_->IsImpossible(WithFacts(All({iterations_.reached, doubt})))) return true;
  GiveUp(why);
  return false;
}

void Proof::GiveUp(Explanation why) {
  if (holds()) failure_ = Result::Unknown(std::move(why));
}

}  // namespace doorbell::verify
