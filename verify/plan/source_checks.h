// What is decided on the program alone, before any schedule.
#pragma once

#include "program/program.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// Throws the requirement's own Error, with the first iteration, if one fails. So it does if no
// params meet all that is required of them.
void CheckRequirements(const Program& program, Prover& prover);

// `launch`: what each kernel requires of its geometry and arguments.
void CheckPreconditions(const Program& program, Prover& prover);

// `bounds`: each index lies in its dimension.
void CheckIndices(const Program& program, Prover& prover);

// `shape` and `progression` of each RepeatFromSamples: its guessed body is what every sample did.
void CheckSamples(const Program& program, Prover& prover);

}  // namespace doorbell::verify
