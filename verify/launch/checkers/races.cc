#include "verify/launch/checkers/races.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "program/verdict.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/collisions.h"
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

// Of one launch, so many races are shown, and so many pairs are tried in a search for them.
constexpr size_t kRacesShown = 5;
constexpr size_t kTries = 12;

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

class RaceCheck {
 public:
  RaceCheck(const TracedLaunch& launch, Proof proof)
      : launch_(launch),
        proof_(std::move(proof)),
        order_(launch),
        overlays_(OverlaysOf(launch, proof_.solver())),
        suspects_(SuspectsOf(launch, order_, overlays_, proof_)),
        excuses_(launch) {}

  Result Run() && {
    FindFirstRaces();
    if (!races_.empty()) return AllRaces();
    const FamilySieve sieve(launch_, order_, suspects_, proof_.solver());
    const std::optional<AccessPair> culprit = CheckAll(sieve);
    for (const Overlay& overlay : overlays_) CheckUndefinedPairs(launch_, order_, overlay, proof_);
    Result result = proof_.Conclude();
    if (proof_.holds()) result.method = excuses_.note();
    if (!culprit) return result;
    // A pair that could not be settled must not hide a race that can be shown.
    if (result.verdict == Verdict::kRefuted) races_.push_back(result);
    FindOtherRaces(sieve, *culprit);
    return races_.empty() ? result : AllRaces();
  }

 private:
  // Those that the first blocks and trips show. If there are any, nothing need be proved.
  void FindFirstRaces() {
    if (proof_.iterations().reached.Evaluate() == 0) return;
    Collisions collisions(launch_, order_, suspects_);
    std::vector<const AccessPair*> tried;
    for (const AccessPair& pair : suspects_) {
      const auto is_same = [&](auto* seen) { return AreOneRace(launch_.trace, *seen, pair); };
      if (races_.size() == kRacesShown || tried.size() == kTries) return;
      if (std::ranges::any_of(tried, is_same)) continue;
      const std::optional<Assignment> threads = collisions.Find(pair);
      if (!threads) continue;
      tried.push_back(&pair);
      Proof alone = fresh_;
      CheckPairAt(launch_, order_, pair, *threads, excuses_, alone);
      KeepIfRefuted(alone);
    }
  }

  // Returns the pair that the proof's failure is about, if it has one.
  std::optional<AccessPair> CheckAll(FamilySieve sieve) {
    std::optional<AccessPair> culprit;
    Result result = proof_.Conclude();
    while (const std::optional<AccessPair> pair =
               sieve.Next(StillOpen(proof_.iterations(), result))) {
      CheckPair(launch_, order_, *pair, excuses_, proof_);
      const Result before = std::exchange(result, proof_.Conclude());
      if (result.verdict != before.verdict || result.values != before.values) {
        culprit.emplace(*pair);
      }
    }
    return culprit;
  }

  void FindOtherRaces(FamilySieve sieve, const AccessPair& culprit) {
    const auto drop_race_of = [&](const AccessPair& seen) {
      sieve.Drop([&](const AccessPair& pair) { return AreOneRace(launch_.trace, seen, pair); });
    };
    const Expr& reached = proof_.iterations().reached;
    drop_race_of(culprit);
    for (size_t tries = 0; tries < kTries && races_.size() < kRacesShown; ++tries) {
      const std::optional<AccessPair> pair = sieve.Next(reached);
      const Answer::Status status = pair ? sieve.AskQuickly(*pair, reached) : Answer::kUnknown;
      if (status == Answer::kUnknown) return;  // After one slow pair, the rest would likely be too.
      if (status == Answer::kNone) continue;
      Proof alone = fresh_;
      CheckPair(launch_, order_, *pair, excuses_, alone);
      KeepIfRefuted(alone);
      if (!alone.holds()) drop_race_of(*pair);
    }
  }

  void KeepIfRefuted(const Proof& proof) {
    Result race = proof.Conclude();
    if (race.verdict == Verdict::kRefuted) races_.push_back(std::move(race));
  }

  Result AllRaces() const {
    Result first = races_.front();
    first.further.assign(races_.begin() + 1, races_.end());
    return first;
  }

  const TracedLaunch& launch_;
  Proof proof_;
  const Proof fresh_ = proof_;  // Nothing has been decided in it.
  const HappensBefore order_;
  const std::vector<Overlay> overlays_;
  const std::vector<AccessPair> suspects_;
  Excuses excuses_;
  std::vector<Result> races_;  // Each is refuted, and no two are one race.
};

}  // namespace

Result CheckRaces(const TracedLaunch& launch, Proof proof) {
  return RaceCheck(launch, std::move(proof)).Run();
}

}  // namespace doorbell::verify
