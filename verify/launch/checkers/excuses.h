// Two accesses that no barrier orders may yet be safe, for a reason that lies in their values: they
// store equal bytes (equal_stores.h), or a signal orders them (handoffs.h).
//
// Few kernels need either, so a launch is first traced without those values. If a pair that they
// may excuse then seems to race, NeedsValues is thrown, and the check starts again on a trace that
// has them.
#pragma once

#include <optional>

#include "program/expr/expr.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/handoffs.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/proof.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/second_thread.h"

namespace doorbell::verify {

struct NeedsValues {};

class Excuses {
 public:
  explicit Excuses(const TracedLaunch& launch) : launch_(launch) {}

  // Where `race` holds and the pair has no excuse. `fixed` has any variables that `race` allows
  // only one value. Throws NeedsValues.
  Expr Unexcused(const AccessPair& pair, const Expr& race, SecondThread& other, const Proof& proof,
                 const Substitution& fixed = {});
  // Why the race of these two threads cannot be refuted, if an excuse may apply that has not been
  // proved.
  std::optional<Phrase> Doubt(const AccessPair& pair, const Assignment& values,
                              const Assignment& others, const ChosenBytes& chosen) const;

  // For the report: the first stores that were excused by their equal bytes.
  const std::optional<Phrase>& note() const { return note_; }

 private:
  Expr UnlessBytesAreEqual(const AccessPair& pair, const Expr& race, SecondThread& other,
                           const Proof& proof, const Substitution& fixed);
  Phrase DoubtOfHandoff(const AccessPair& pair) const;

  const TracedLaunch& launch_;
  std::optional<Handoffs> handoffs_;
  std::optional<Phrase> note_;
};

}  // namespace doorbell::verify
