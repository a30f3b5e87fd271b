#include "verify/launch/checkers/races.h"

#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/excuses.h"
#include "verify/launch/checkers/families.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/pair_race.h"
#include "verify/launch/checkers/suspects.h"
#include "verify/launch/checkers/undefined_pairs.h"
#include "verify/solve/bisect.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Of one launch, so many races are shown. So many pairs are tried for those after the first.
constexpr size_t kRacesShown = 5;
constexpr int kFurtherTries = 12;

// Two races are one to the reader if they are on the same memory and the same two lines; or where
// the cubin gives no lines, the same two instructions.
bool AreOneRace(const Trace& trace, const AccessPair& one, const AccessPair& another) {
  const auto are_alike = [&](const Access& x, const Access& y) {
    const InstructionText& first = trace.instructions.at(x.instruction);
    const InstructionText& second = trace.instructions.at(y.instruction);
    const bool share_a_line = first.source_line != 0 && first.source_line == second.source_line &&
                              first.source_file == second.source_file;
    return OriginOf(x) == OriginOf(y) && (x.instruction == y.instruction || share_a_line);
  };
  return (are_alike(one.a, another.a) && are_alike(one.b, another.b)) ||
         (are_alike(one.a, another.b) && are_alike(one.b, another.a));
}

// True in the iterations where another failure would be reported in the place of `result`.
Expr StillOpen(const Iterations& iterations, const Result& result) {
  if (result.verdict == Verdict::kProved) return iterations.reached;
  if (result.verdict != Verdict::kRefuted) return 0;
  return All({iterations.reached, iterations.Before(*result.values)});
}

// Returns the pair that the proof's failure is about, if it has one.
const AccessPair* CheckAll(const TracedLaunch& launch, const HappensBefore& order,
                           FamilySieve sieve, Excuses& excuses, Proof& proof) {
  const AccessPair* culprit = nullptr;
  Result result = proof.Conclude();
  while (const AccessPair* pair = sieve.Next(StillOpen(proof.iterations(), result))) {
    CheckPair(launch, order, *pair, excuses, proof);
    const Result before = std::exchange(result, proof.Conclude());
    if (result.verdict != before.verdict || result.values != before.values) culprit = pair;
  }
  return culprit;
}

// Refutations, each of another race than the rest and than that of `culprit`.
std::vector<Result> OtherRaces(const TracedLaunch& launch, const HappensBefore& order,
                               FamilySieve sieve, const AccessPair& culprit, Excuses& excuses,
                               const Proof& proof) {
  const auto drop_race_of = [&](const AccessPair& seen) {
    sieve.Drop([&](const AccessPair& pair) { return AreOneRace(launch.trace, seen, pair); });
  };
  const Expr& reached = proof.iterations().reached;
  std::vector<Result> races;
  drop_race_of(culprit);
  for (int tries = 0; tries < kFurtherTries && races.size() + 1 < kRacesShown; ++tries) {
    const AccessPair* pair = sieve.Next(reached);
    if (pair == nullptr) break;
    const Answer::Status status = sieve.AskQuickly(*pair, reached);
    if (status == Answer::kUnknown) break;  // The rest would likely be as slow.
    if (status == Answer::kNone) continue;
    Proof alone(ObligationKind::kRace, proof.iterations(), proof.solver());
    CheckPair(launch, order, *pair, excuses, alone);
    if (alone.holds()) continue;
    if (Result race = alone.Conclude(); race.verdict == Verdict::kRefuted) {
      races.push_back(std::move(race));
    }
    drop_race_of(*pair);
  }
  return races;
}

}  // namespace

Result CheckRaces(const TracedLaunch& launch, Proof proof) {
  const HappensBefore order(launch);
  const std::vector<Overlay> overlays = OverlaysOf(launch, proof.solver());
  const std::vector<AccessPair> suspects = SuspectsOf(launch, order, overlays, proof);
  const FamilySieve sieve(launch, order, suspects, proof.solver());
  Excuses excuses(launch);
  const AccessPair* culprit = CheckAll(launch, order, sieve, excuses, proof);
  for (const Overlay& overlay : overlays) CheckUndefinedPairs(launch, order, overlay, proof);
  Result result = proof.Conclude();
  if (proof.holds()) result.method = excuses.note();
  if (culprit == nullptr) return result;

  std::vector<Result> others = OtherRaces(launch, order, sieve, *culprit, excuses, proof);
  // A pair that could not be settled must not hide a race that can be shown.
  if (result.verdict != Verdict::kRefuted && !others.empty()) {
    result = std::move(others.front());
    others.erase(others.begin());
  }
  result.further = std::move(others);
  return result;
}

}  // namespace doorbell::verify
