// The results of one plan. It holds one obligation for each kind at each place in the source: the
// worst result that was recorded there, and of refutations the one in the earliest iteration.
//
// Nothing is `proved` for want of a result. An obligation exists only once a result is recorded,
// and Demand makes an `unknown` of each that a launch lacks.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/obligation.h"
#include "verify/ledger/place.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

using KindSet = std::bitset<kObligationNames.size()>;

class Ledger {
 public:
  explicit Ledger(Solver& solver) : solver_(solver) {}

  // `result` has no blanks left. A kind that the place assumes is `assumed`, whatever the result.
  void Record(ObligationKind kind, const Place& place, const Result& result, double seconds = 0);
  // For a check that could not be made, for a reason that another obligation gives.
  void RecordConsequence(ObligationKind kind, const Place& place, const std::string& message);

  // Records whether `violation` is never true at `place`, and returns that.
  bool Decide(ObligationKind kind, const Place& place, const Expr& violation,
              const Proof::Explain& explain);

  // True in the iterations where a failure would still be news.
  Expr Unsettled(ObligationKind kind, const Place& place) const;

  // The last step, for one launch and kind. If no result was recorded for that very launch, it is
  // `unknown`; or with `may_lack`, for a proof that a failure has cut short, it is left out.
  void Demand(ObligationKind kind, const Place& launch, bool may_lack);

  // The worst of that kind, or of all. Nothing if no result has been recorded.
  std::optional<Verdict> Worst(std::optional<ObligationKind> kind = std::nullopt) const;
  // Whether nothing of that kind has been found wanting.
  bool Holds(ObligationKind kind) const { return Worst(kind) <= Verdict::kProved; }
  bool Refutes(ObligationKind kind) const { return Worst(kind) == Verdict::kRefuted; }

  // In source order.
  std::vector<Obligation> obligations() const;

  // For the report, where cases were walked and not solved.
  void NoteMethod(std::string text) { methods_.insert(std::move(text)); }
  const std::set<std::string>& methods() const { return methods_; }

  Solver& solver() { return solver_; }

 private:
  using Key = std::tuple<Location::OrderKey, ObligationKind, std::optional<Assumption>>;
  struct Entry {
    Obligation obligation;
    std::vector<Int> order;  // Of its counterexample.
  };

  static Key KeyOf(ObligationKind kind, const Place& place);
  void Keep(const Place& place, Entry found);

  Solver& solver_;
  std::set<std::string> methods_;
  std::map<Key, Entry> entries_;
  std::vector<KindSet> recorded_;  // By launch.
};

// What a dumped query says that it is for: "bounds, at a.plan:4".
std::string PurposeOf(std::string_view what, const Location& location);

}  // namespace doorbell::verify
