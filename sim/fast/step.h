// An instruction in the form that runs fast: a function for all 32 lanes, and where its operands
// are. For FADD R0, R1, -R2, `run` adds two rows of floats; `d`, `a` and `b` are the places of the
// rows of R0, R1 and R2; and `flips[1]` is the sign bit.
//
// Only common instructions get a function. The rest take the general path, ExecuteGenerally, which
// states what each means lane by lane. step_test checks that the two agree.
#pragma once

#include "encoder/sass/instruction.h"
#include "program/entry.h"
#include "sim/core/code.h"
#include "sim/exec/float_ops.h"
#include "sim/exec/memory_ops.h"
#include "sim/exec/places.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

struct Step;

// Returns false to leave the instruction to the general path, which must then find the registers
// as they were. It does so for anything rare, and for whatever would fault.
using StepFunction = bool (*)(const Step&, WarpRegisters&, MemoryUnit&, uint32_t enabled);

struct Step {
  StepFunction run = [](const Step&, WarpRegisters&, MemoryUnit&, uint32_t) { return false; };
  // The warp has more to do there than to call `run`, even if no lane is enabled.
  bool interrupts = true;
  Condition guard;
  uint32_t also_enabled = 0;  // All lanes, if the results are uniform.
  RowOffset d = 0;
  RowOffset a = 0;
  RowOffset b = 0;
  RowOffset c = 0;
  RowOffset base = 0;
  RowOffset descriptor = 0;
  Condition in;
  Condition carry;
  Condition carry2;
  uint8_t out = kNoPredicate;
  uint8_t out2 = kNoPredicate;

  // The function that chooses `run` also sets whichever of these `run` needs.
  std::array<uint32_t, 3> flips{};  // Bits of a, b and c to invert.
  std::array<uint32_t, 3> keeps{};  // Bits of a, b and c to keep before that.
  std::array<uint32_t, 8> terms{};
  const sass::Instruction* instruction = nullptr;
  const Code::Slot* slot = nullptr;
};

// Each returns null for an instruction that it has no function for. sim/fast/simd is compiled once
// for each namespace.
#define DOORBELL_DECLARE_STEPS(simd)                               \
  namespace simd {                                                 \
  StepFunction ChooseIntegerStep(const sass::Instruction&, Step&); \
  StepFunction ChooseFloatStep(const sass::Instruction&, Step&);   \
  StepFunction ChooseMemoryStep(const sass::Instruction&, Step&);  \
  StepFunction ChooseTensorStep(const sass::Instruction&, Step&);  \
  }
DOORBELL_DECLARE_STEPS(portable)
DOORBELL_DECLARE_STEPS(avx2)
#undef DOORBELL_DECLARE_STEPS

}  // namespace doorbell::sim
