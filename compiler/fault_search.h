// Where a proof has failed, looks for a run that fails too. The simulator runs the plan's bytes
// under its monitor, on the solver's guess and on other data that the plan allows. The budget is in
// instructions and bytes, so the outcome does not depend on the machine.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/tensor.h"
#include "program/build/manifest.h"
#include "program/tunable.h"
#include "verify/ledger/obligation.h"
#include "verify/plan/verify.h"

namespace doorbell {

// All that `doorbell run` needs to make a run again.
struct FaultingRun {
  std::string entry;
  std::map<std::string, std::string> params;  // As the command line spells them.
  std::vector<Tunable> tunables;
  std::map<std::string, Tensor> tensors;
};

struct FoundFault {
  Obligation refuted;  // One that was unknown.
  FaultingRun run;
};

// Whether runs of it are small enough to be tried.
bool IsWorthRunning(const verify::Verification& unknown);

// `build` is of `unknown.unproved`.
std::optional<FoundFault> SearchForFault(const verify::Verification& unknown, const Build& build);

}  // namespace doorbell
