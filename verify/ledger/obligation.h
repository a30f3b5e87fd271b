#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/chosen_element.h"
#include "verify/ledger/evidence.h"

namespace doorbell {

// One kind of obligation at one place in the source, over all its iterations.
struct Obligation {
  ObligationKind kind;
  Location location;
  Verdict verdict = Verdict::kUnknown;
  std::string message;  // Empty if proved; the reason if assumed.
  // The loop variables at the first failure, outermost first, as the source counts them, then the
  // params that it depends on, then any tunables.
  std::vector<std::pair<std::string, Int>> counterexample;
  std::optional<Evidence> evidence;  // Where a refutation is about a stretch of memory.
  // It is unknown only because another obligation of its launch is, whose message says why.
  bool is_consequence = false;
  std::string kernel;  // As the plan calls it. Empty unless the place is a launch.
  double seconds = 0;  // Spent on it in this run. A proof that is shared counts once.
  // It is refuted whatever memory holds. Only `barrier` says so, since a run shows the other kinds.
  bool fails_for_any_data = false;
  // Other refutations of it, each with a cause of its own. Only `race` looks for them.
  std::vector<Obligation> further;
  // If it is unknown, where the solver saw a failure that no replay confirmed, for a run to try.
  std::vector<std::pair<std::string, Int>> suspected_at;
  std::vector<ChosenElement> elements;

  // Of two that are unknown, the one that says why is the one to report.
  bool IsWorseThan(const Obligation& other) const {
    return std::pair(verdict, !is_consequence) > std::pair(other.verdict, !other.is_consequence);
  }
};

}  // namespace doorbell
