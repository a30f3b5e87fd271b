// The order of the steps.
#pragma once

#include <memory>

#include "base/int.h"
#include "program/build/manifest.h"
#include "program/program.h"
#include "schedule/tree.h"
#include "verify/ledger/proof_options.h"
#include "verify/plan/verify.h"

namespace doorbell {

struct FaultingRun;

struct Report : verify::Verification {
  Int launches;
  uint64_t arena_bytes = 0;           // The memory given to temps.
  std::vector<schedule::Note> notes;  // Why loops were unrolled.
  size_t combinations = 1;  // Of tunables. The fields above are for the one that is chosen.
  // Each other combination, if bytes can be made of it.
  std::vector<VerifiedProgram> alternatives;
  std::shared_ptr<const FaultingRun> faulting_run;  // If it is a run that refutes the plan.
};

// Schedules, places and proves, for every choice of the tunables. Throws Error if the program is in
// error in some iteration.
Report Check(Program program, const ProofOptions& options = {});

// The four components, read back and audited. With `profile`, a timestamp surrounds each launch.
// Throws LimitError past kLaunchLimit.
Build Emit(const VerifiedProgram& proved, bool profile = false);

}  // namespace doorbell
