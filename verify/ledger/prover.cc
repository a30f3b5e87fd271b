#include "verify/ledger/prover.h"

#include <algorithm>
#include <utility>

#include "base/scoped.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

std::vector<std::pair<std::string, Int>> Place::Named(const Assignment& values) const {
  std::vector<std::pair<std::string, Int>> named;
  for (const auto& [name, value] : context.loops) named.emplace_back(name, value.Evaluate(values));
  for (const auto& [name, value] : context.params) {
    if (std::ranges::all_of(value.Variables(), [&](auto& v) { return values.contains(v); })) {
      named.emplace_back(name, value.Evaluate(values));
    }
  }
  return named;
}

std::vector<Expr> Place::Order() const {
  std::vector<Expr> order = trips;
  for (const LoopValue& param : context.params) order.push_back(param.value);
  return order;
}

std::vector<Variable> Place::SearchOrder(const Expr& condition) const {
  std::vector<Variable> order = context.counters;
  if (context.params.empty()) return order;
  const std::set<Variable> mentioned = condition.Variables();
  for (const LoopValue& param : context.params) {
    std::ranges::copy_if(param.value.Variables(), std::back_inserter(order),
                         [&](const Variable& variable) { return mentioned.contains(variable); });
  }
  return order;
}

std::string Place::Describe(const Assignment& values) const {
  std::string text;
  for (const auto& [name, value] : Named(values)) {
    text += fmt::format("{}{} = {}", text.empty() ? "at " : ", ", name, value);
  }
  return text.empty() ? text : text + ": ";
}

Expr ComesBefore(const std::vector<Expr>& a, const std::vector<Expr>& b, bool if_equal) {
  Expr before = if_equal;
  for (size_t i = std::min(a.size(), b.size()); i-- > 0;) {
    before = Any({Less(a[i], b[i]), All({Equal(a[i], b[i]), before})});
  }
  return before;
}

bool Prover::Decide(ObligationKind kind, const Place& place, const Expr& violation,
                    const Explain& explain, const std::vector<Variable>& details,
                    const std::string& subject) {
  const Expr unsettled = Unsettled(kind, place);
  const Expr query = All({place.context.reached, unsettled, violation});
  const int earlier_stops = solver_.stops();
  const Answer answer = solver_.Find(query, place.SearchOrder(query), details);
  if (answer.status == Answer::kNone) return unsettled.Is(1) || violation.Is(0);
  if (answer.status == Answer::kUnknown) {
    Unknown(kind, place,
            fmt::format(
                "the solver {}{}; make the indices and sizes affine, or the loops shorter",
                solver_.stops() > earlier_stops ? "stalled and was stopped" : "ran out of budget",
                subject.empty() ? "" : " on " + subject));
  } else if (const std::optional<Explanation> explanation = explain(answer.values)) {
    Refuted(kind, place, *explanation, answer.values);
  } else {
    Unknown(kind, place,
            place.Describe(answer.values) +
                fmt::format("a failure{} could not be ruled out, and a replay did not confirm it; "
                            "if it depends on values that the kernel loads, give their buffer a "
                            "range, or add `assume {}`",
                            subject.empty() ? "" : " at " + subject, NameOf(kind)));
  }
  return false;
}

bool Prover::RuleOut(ObligationKind kind, const Place& place, const Expr& doubt,
                     const std::string& message) {
  if (solver_.IsImpossible(doubt)) return true;
  Unknown(kind, place, message);
  return false;
}

void Prover::Unknown(ObligationKind kind, const Place& place, const std::string& message) {
  Obligation& obligation = EntryFor(kind, place).obligation;
  if (obligation.verdict != Verdict::kProved) return;
  if (withheld_ == nullptr) {
    obligation = {kind, place.location, Verdict::kUnknown, message};
  } else if (!withheld_->has_value()) {
    *withheld_ = message;
  }
}

void Prover::Refuted(ObligationKind kind, const Place& place, const Explanation& explanation,
                     const Assignment& values) {
  Entry& entry = EntryFor(kind, place);
  if (entry.obligation.verdict == Verdict::kAssumed) return;
  Entry found{{kind, place.location, Verdict::kRefuted,
               place.Describe(values) + explanation.message, place.Named(values),
               explanation.evidence}};
  for (const Expr& part : place.Order()) found.order.push_back(part.Evaluate(values));
  if (entry.obligation.verdict != Verdict::kRefuted || found.order < entry.order) {
    entry = std::move(found);
  }
}

void Prover::CannotFollow(const Place& place, const std::string& message) {
  for (const ObligationKind kind : kKernelObligations) {
    if (FindAssumption(place.assumptions, kind) == nullptr) return Unknown(kind, place, message);
  }
}

std::optional<std::string> Prover::WhyUnknown(const std::function<void()>& attempt) {
  std::optional<std::string> message;
  const Scoped withhold(withheld_, &message);
  attempt();
  return message;
}

bool Prover::Tentatively(const std::function<void()>& attempt) { return !WhyUnknown(attempt); }

Expr Prover::Unsettled(ObligationKind kind, const Place& place) {
  const Entry& entry = EntryFor(kind, place);
  if (withheld_ != nullptr && withheld_->has_value()) return 0;
  // After one unknown, more of the same would each cost a whole budget.
  if (entry.obligation.verdict != Verdict::kRefuted) {
    return entry.obligation.verdict == Verdict::kProved;
  }
  return ComesBefore(place.Order(), {entry.order.begin(), entry.order.end()}, false);
}

Verdict Prover::VerdictOf(ObligationKind kind) const {
  Verdict worst = Verdict::kProved;
  for (const auto& [key, entry] : entries_) {
    if (entry.obligation.kind == kind) worst = std::max(worst, entry.obligation.verdict);
  }
  return worst;
}

Verdict Prover::WorstVerdict() const {
  Verdict worst = Verdict::kProved;
  for (const auto& [key, entry] : entries_) worst = std::max(worst, entry.obligation.verdict);
  return worst;
}

std::vector<Obligation> Prover::obligations() const {
  std::vector<Obligation> all;
  for (const auto& [key, entry] : entries_) all.push_back(entry.obligation);
  return all;
}

Prover::Entry& Prover::EntryFor(ObligationKind kind, const Place& place) {
  Obligation fresh{kind, place.location};
  std::optional<Assumption> waiver;
  if (const Assumption* assumption = FindAssumption(place.assumptions, kind)) {
    waiver = *assumption;
    fresh = {kind, place.location, Verdict::kAssumed, assumption->reason};
  }
  return entries_.try_emplace({place.location.Key(), kind, waiver}, Entry{fresh}).first->second;
}

}  // namespace doorbell::verify
