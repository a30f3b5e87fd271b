// What is decided on the program alone, before any schedule.
#pragma once

#include "program/program.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"

namespace doorbell::verify {

// Throws the requirement's own Error, with the first iteration, if one fails. It throws too if no
// params meet all that is required of them.
void CheckRequirements(const Program& program, Ledger& ledger);

// `launch`: what each kernel requires of its geometry and arguments.
void CheckPreconditions(const Program& program, Ledger& ledger);

// `bounds`: each index lies in its dimension.
void CheckIndices(const Program& program, Ledger& ledger);

// `shape` and `progression` of each RepeatFromSamples: its guessed body is what every sample did.
void CheckSamples(const Program& program, Ledger& ledger);

// `bounds`: each slice that `launch` is given lies in its buffer. It cannot be assumed.
void CheckSlices(const Program& program, const Instance& launch, Ledger& ledger);

}  // namespace doorbell::verify
