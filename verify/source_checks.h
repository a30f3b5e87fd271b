// What is decided on the program alone, before any schedule.
#pragma once

#include "verify/prover.h"

namespace doorbell::verify {

// Throws the requirement's own Error, with the first iteration, if one fails.
void CheckRequirements(const Program& program, Prover& prover);

// `bounds`: each index lies in its dimension.
void CheckIndices(const Program& program, Prover& prover);

// `shape` and `progression` of each RepeatFromSamples: its guessed body is what every sample did.
void CheckSamples(const Program& program, Prover& prover);

}  // namespace doorbell::verify
