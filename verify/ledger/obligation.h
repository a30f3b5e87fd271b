#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/evidence.h"

namespace doorbell {

// One kind of obligation at one place in the source, over all its iterations.
struct Obligation {
  ObligationKind kind;
  Location location;
  Verdict verdict = Verdict::kProved;
  std::string message;  // Empty if proved; the reason if assumed.
  // The loop variables at the first failure, outermost first, as the source counts them, then the
  // params that it depends on, then any tunables.
  std::vector<std::pair<std::string, Int>> counterexample;
  std::optional<Evidence> evidence;  // Where a refutation is about a stretch of memory.
};

}  // namespace doorbell
