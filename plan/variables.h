// Buffers that are kernels' __device__ or __constant__ variables, and the uses of them that no
// proof could cover. Both functions throw Error.
#pragma once

#include "encoder/cubin/load.h"
#include "program/program.h"

namespace doorbell {

// Makes the buffer that was declared last the memory of `variable`.
void TieToVariable(Program& program, const cubin::LoadedVariable& variable);

// For a finished program, since a variable may be declared after the launches that see it.
void CheckVariables(const Program& program);

}  // namespace doorbell
