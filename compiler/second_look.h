// Faults that the optimiser hides. In
//
//     __shared__ int scale;
//     if (threadIdx.x == 0 && mode == 1) scale = 5;
//
// `scale` is unwritten in any other mode, but nvcc replaces it by 5, so the machine code is safe.
// Kernels that may hide such a fault are built again with less optimisation, and their launches are
// checked once more. Only what that refutes counts: the code that runs is proved as before.
#pragma once

#include <optional>

#include "program/program.h"
#include "verify/plan/verify.h"

namespace doorbell {

// The launches that deserve a second look, with their plainly built kernels. Nothing if none does.
// A kernel that cannot be built so is left out, and one of `notes` says why.
std::optional<Program> PlainlyBuilt(const Program& program, std::vector<std::string>& notes);

// Takes over what the check of that program has refuted.
void AddHiddenFaults(verify::Verification& verification, const verify::Verification& second_look);

}  // namespace doorbell
