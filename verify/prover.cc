#include "verify/prover.h"

#include <algorithm>

namespace doorbell::verify {

std::string Place::Describe(const Assignment& values) const {
  std::string text;
  for (const LoopValue& loop : context.loops) {
    text += fmt::format("{}{} = {}", text.empty() ? "at " : ", ", loop.name,
                        loop.value.Evaluate(values));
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
                    const Explain& explain, const std::vector<Variable>& details) {
  const Expr unsettled = Unsettled(kind, place);
  const Answer answer = solver_.Find(All({place.context.reached, unsettled, violation}),
                                     place.context.counters, details);
  if (answer.status == Answer::kNone) return unsettled.Is(1) || violation.Is(0);
  if (answer.status == Answer::kUnknown) {
    Unknown(
        kind, place,
        "the solver ran out of budget; make the indices and sizes affine, or the loops shorter");
  } else if (const std::optional<std::string> message = explain(answer.values)) {
    Refuted(kind, place, *message, answer.values);
  } else {
    Unknown(kind, place,
            place.Describe(answer.values) +
                "a failure could not be ruled out, and a replay did not confirm it; it may depend "
                "on values that the kernel loads");
  }
  return false;
}

void Prover::Unknown(ObligationKind kind, const Place& place, const std::string& message) {
  Obligation& obligation = EntryFor(kind, place.location).obligation;
  if (obligation.verdict == Verdict::kProved) {
    obligation = {kind, place.location, Verdict::kUnknown, message};
  }
}

void Prover::Refuted(ObligationKind kind, const Place& place, const std::string& message,
                     const Assignment& values) {
  Entry found{{kind, place.location, Verdict::kRefuted, place.Describe(values) + message}};
  for (const Expr& trip : place.trips) found.trips.push_back(trip.Evaluate(values));
  for (const LoopValue& loop : place.context.loops) {
    found.obligation.counterexample.emplace_back(loop.name, loop.value.Evaluate(values));
  }
  Entry& entry = EntryFor(kind, place.location);
  if (entry.obligation.verdict != Verdict::kRefuted || found.trips < entry.trips) {
    entry = std::move(found);
  }
}

Expr Prover::Unsettled(ObligationKind kind, const Place& place) {
  const Entry& entry = EntryFor(kind, place.location);
  // After one unknown, more of the same would each cost a whole budget.
  if (entry.obligation.verdict != Verdict::kRefuted) {
    return entry.obligation.verdict == Verdict::kProved;
  }
  return ComesBefore(place.trips, {entry.trips.begin(), entry.trips.end()}, false);
}

Verdict Prover::VerdictOf(ObligationKind kind) const {
  Verdict worst = Verdict::kProved;
  for (const auto& [key, entry] : entries_) {
    if (entry.obligation.kind == kind) worst = std::max(worst, entry.obligation.verdict);
  }
  return worst;
}

std::vector<Obligation> Prover::obligations() const {
  std::vector<Obligation> all;
  for (const auto& [key, entry] : entries_) all.push_back(entry.obligation);
  return all;
}

Prover::Entry& Prover::EntryFor(ObligationKind kind, const Location& location) {
  const std::tuple key(location.file ? location.file->name : "", location.line, location.column,
                       kind);
  return entries_.try_emplace(key, Entry{{kind, location}}).first->second;
}

}  // namespace doorbell::verify
