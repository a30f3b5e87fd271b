// Where control may go from each instruction of a kernel.
//
//                        Successors
//   0  @P0 BRA 0x30      1, 3
//   1  MOV R0, RZ        2
//   2  @P1 EXIT          3
//   3  EXIT              none
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

using Code = std::vector<std::optional<Instruction>>;
// By byte offset, as in an Image.
using BranchTargets = std::map<uint32_t, std::vector<uint32_t>>;

// The index that `distance` names, for the instruction at `index`. It may lie outside the code.
constexpr int64_t TargetOf(const Instruction& instruction, int64_t index) {
  return index + 1 + instruction.distance / kWordBytes;
}

// A call to an absolute address, where no code of the kernel's own is known to be. Static analyses
// take it for a call of a system function, which returns to the next instruction.
constexpr bool CallsOutside(const Instruction& instruction) {
  return instruction.op == Op::kCall && instruction.is_absolute;
}

// Whether its `distance` names an instruction.
bool HasTarget(const Instruction& instruction);
// Whether some lane may run the next instruction after it.
bool MayFallThrough(const Instruction& instruction);
// ptxas also writes CALL for a long jump. A real call has just put its return address in a
// register.
bool IsRealCall(const Code& code, int64_t call);

// For each instruction, those that may run next. A call goes to its callee, and a return to the
// instruction after each call that can reach it. A BPT goes on to the next instruction if the code
// around it shows it to be a breakpoint and not a trap. Places outside the code are left out.
std::vector<std::vector<int>> Successors(const Code& code, const BranchTargets& targets = {});

// ptxas writes some atomics, such as a shared float sum, as a plain load and a compare-and-store in
// a loop. If the instruction at `index` is such a load, this is the index of its
// compare-and-store. Their addresses are not compared.
std::optional<size_t> AtomicAfterLoad(const Code& code, size_t index);

// For each instruction, a bit for each word of its result that something may read. A result that
// nothing reads counts as wholly read: only the spare words of a widened load are thrown away.
std::vector<uint8_t> LiveResultWords(const Code& code,
                                     const std::vector<std::vector<int>>& successors);

}  // namespace doorbell::sass
