#include "verify/ledger/ledger.h"

#include <algorithm>

#include "base/stopwatch.h"

namespace doorbell::verify {
namespace {

Obligation ObligationOf(ObligationKind kind, const Place& place, const Result& result) {
  Obligation obligation{.kind = kind,
                        .location = place.location,
                        .verdict = result.verdict,
                        .message = result.why.message.Text()};
  if (result.values) obligation.message = place.Describe(*result.values) + obligation.message;
  if (result.verdict != Verdict::kRefuted) {
    if (result.values) obligation.suspected_at = place.Named(*result.values);
    obligation.elements = result.elements;
    return obligation;
  }
  obligation.counterexample = place.Named(result.values.value());
  obligation.evidence = result.why.evidence;
  obligation.fails_for_any_data = result.fails_for_any_data;
  for (const Result& other : result.further) {
    obligation.further.push_back(ObligationOf(kind, place, other));
  }
  return obligation;
}

}  // namespace

std::string PurposeOf(std::string_view what, const Location& location) {
  if (!location.file) return std::string(what);
  return fmt::format("{}, at {}:{}", what, location.file->name, location.line);
}

Ledger::Key Ledger::KeyOf(ObligationKind kind, const Place& place) {
  const Assumption* waiver = FindAssumption(place.assumptions, kind);
  return {place.location.Key(), kind, waiver != nullptr ? std::optional(*waiver) : std::nullopt};
}

void Ledger::Record(ObligationKind kind, const Place& place, const Result& result, double seconds) {
  Entry found{ObligationOf(kind, place, result)};
  found.obligation.seconds = seconds;
  if (result.verdict == Verdict::kRefuted) {
    for (const Expr& part : place.Order()) found.order.push_back(part.Evaluate(*result.values));
  }
  if (result.method) NoteMethod(result.method->Text());
  Keep(place, std::move(found));
}

void Ledger::RecordConsequence(ObligationKind kind, const Place& place,
                               const std::string& message) {
  Keep(place,
       {{.kind = kind, .location = place.location, .message = message, .is_consequence = true}});
}

void Ledger::Keep(const Place& place, Entry found) {
  const ObligationKind kind = found.obligation.kind;
  if (place.launch) {
    recorded_.resize(std::max(recorded_.size(), *place.launch + 1));
    recorded_[*place.launch].set(static_cast<size_t>(kind));
  }
  if (const Assumption* waiver = FindAssumption(place.assumptions, kind)) {
    found = {{kind, place.location, Verdict::kAssumed, waiver->reason}};
  }
  const auto [entry, is_new] = entries_.try_emplace(KeyOf(kind, place), found);
  if (is_new) return;
  Entry& kept = entry->second;
  const double seconds = kept.obligation.seconds + found.obligation.seconds;

  if (found.obligation.IsWorseThan(kept.obligation) ||
      (found.obligation.verdict == Verdict::kRefuted && found.order < kept.order)) {
    kept = std::move(found);
  }
  kept.obligation.seconds = seconds;
}

bool Ledger::Decide(ObligationKind kind, const Place& place, const Expr& violation,
                    const Proof::Explain& explain) {
  const Stopwatch stopwatch;
  const Expr unsettled = Unsettled(kind, place);
  const Expr reached = All({place.context.reached, unsettled});
  const auto purpose = solver_.For(PurposeOf(NameOf(kind), place.location));
  Proof proof(kind, {reached, place.SearchOrder(All({reached, violation}))}, solver_);
  const bool holds = proof.Decide(violation, explain);
  // Where part is settled, the entry is worse than `proved` already, and stays so.
  Record(kind, place, proof.Conclude(), stopwatch.seconds());
  return holds && (unsettled.Is(1) || violation.Is(0));
}

Expr Ledger::Unsettled(ObligationKind kind, const Place& place) const {
  if (FindAssumption(place.assumptions, kind) != nullptr) return 0;
  const auto found = entries_.find(KeyOf(kind, place));
  if (found == entries_.end()) return 1;
  const auto& [obligation, order] = found->second;
  if (obligation.verdict == Verdict::kRefuted) {
    return ComesBefore(place.Order(), {order.begin(), order.end()}, false);
  }
  // After one unknown, more of the same would each cost a whole budget.
  return obligation.verdict == Verdict::kProved || obligation.is_consequence;
}

void Ledger::Demand(ObligationKind kind, const Place& launch, bool may_lack) {
  const size_t ordinal = launch.launch.value();
  if (ordinal < recorded_.size() && recorded_[ordinal][static_cast<size_t>(kind)]) return;
  if (!may_lack || FindAssumption(launch.assumptions, kind) != nullptr) {
    return Record(kind, launch, {});
  }
  // What is there speaks of other launches from this statement, or of the slices alone.
  const auto found = entries_.find(KeyOf(kind, launch));
  if (found != entries_.end() && found->second.obligation.verdict == Verdict::kProved) {
    entries_.erase(found);
  }
}

std::optional<Verdict> Ledger::Worst(std::optional<ObligationKind> kind) const {
  std::optional<Verdict> worst;
  for (const auto& [key, entry] : entries_) {
    if (entry.obligation.kind == kind.value_or(entry.obligation.kind)) {
      worst = std::max(worst, std::optional(entry.obligation.verdict));
    }
  }
  return worst;
}

std::vector<Obligation> Ledger::obligations() const {
  std::vector<Obligation> all;
  all.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) all.push_back(entry.obligation);
  return all;
}

}  // namespace doorbell::verify
