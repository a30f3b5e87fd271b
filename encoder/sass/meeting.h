// How instructions let the lanes of a warp, and the warps of a block, meet.
#pragma once

#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

// BRA.CONV and BRA.DIV. The warp is converged if every lane that the mask names is there and the
// guard holds in all that are there. All of them then jump at BRA.CONV, and otherwise at BRA.DIV.
constexpr bool TestsConvergence(const Instruction& in) {
  return in.op == Op::kBra &&
         (in.branch_mode == kBranchIfDiverged || in.branch_mode == kBranchIfConverged);
}

// WARPSYNC.EXCLUSIVE and .COLLECTIVE. Lanes that give different masks do not go on together, so a
// vote or a reduction that follows takes in only the lanes of one mask.
constexpr bool RunsMasksApart(const Instruction& in) {
  return in.op == Op::kWarpsync && (in.exclusive || in.collective);
}

// A vote whose result has a bit for each lane.
constexpr bool IsBallot(const Instruction& in) {
  return in.op == Op::kVote && in.d.kind != Operand::Kind::kNone && !in.d.IsHardwired();
}

// Whether warps may meet at the BARs at `first` and `second`. __syncthreads must be one instruction
// for the whole block, but a numbered barrier, or PTX's barrier.sync without .aligned, need not.
bool MayMeetAtBoth(const Code& code, size_t first, size_t second);

}  // namespace doorbell::sass
