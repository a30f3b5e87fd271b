// How instructions let threads meet, and see each other's accesses.
#pragma once

#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// BRA.CONV and BRA.DIV. The warp is converged if every lane that the mask names is there and the
// guard holds in all that are there. All of them then jump at BRA.CONV, and otherwise at BRA.DIV.
constexpr bool TestsConvergence(const Instruction& in) {
  return in.op == Op::kBra && in.function >= kBranchIfDiverged;
}

// WARPSYNC.EXCLUSIVE and .COLLECTIVE. Lanes that give different masks do not go on together, so a
// vote or a reduction that follows takes in only the lanes of one mask.
constexpr bool RunsMasksApart(const Instruction& in) {
  return in.op == Op::kWarpsync && (in.variant != 0 || in.function != 0);
}

// A vote whose result has a bit for each lane.
constexpr bool IsBallot(const Instruction& in) {
  return in.op == Op::kVote && in.d.kind != Operand::Kind::kNone && !in.d.IsHardwired();
}

// Whether warps may meet at the BARs at `first` and `second`. __syncthreads must be one instruction
// for the whole block, but a numbered barrier, or PTX's barrier.sync without .aligned, need not.
bool MayMeetAtBoth(const Code& code, size_t first, size_t second);

// The threads with which an access is "morally strong", in the PTX manual's words: it does not race
// with their strong accesses of the same bytes.
enum class Strength : uint8_t { kWeak, kBlock, kDevice };
Strength StrengthOf(const Instruction& in);

// Whether a load may come from the read-only cache, which need not see its own launch's stores.
bool UsesReadOnlyCache(const Instruction& load);

}  // namespace doorbell::sass
