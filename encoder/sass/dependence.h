// What must lie between two instructions that use one register. The hardware does not check; each
// instruction's control code must say it.
//
// An instruction of fixed latency needs stalls that add up to enough cycles:
//
//   [B------:R-:W-:Y:S04] IADD3 R0, R1, R2, RZ
//   [B------:R-:W-:Y:S01] IADD3 R3, R0, R0, RZ   LeastDistance is 4
//
// One of variable latency raises a scoreboard, on which the later instruction waits:
//
//   [B------:R-:W2:Y:S02] LDS R0, [R4]
//   [B--2---:R-:W-:Y:S01] MOV R6, R0             WaitNeeded is Wait::kResultWritten
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/target/target.h"

namespace doorbell::sass {

// The unit that runs an instruction, which decides its latency. kMemory and kVariable take no fixed
// time, so scoreboards guard their results; HasVariableLatency needs them to stay last.
enum class Pipe : uint8_t {
  kAlu,
  kFma,
  kWide,
  kHalf,
  kHalfMma,
  kDouble,
  kCs2r,
  kShortTensor,
  kTensor,
  kUniform,
  kUniformMove,
  kToUniform,
  kFlow,
  kMemory,
  kVariable
};

// A bit for each register, uniform register and predicate.
using RegisterSet = std::bitset<384>;
size_t BitOf(const RegisterId& id);

// An instruction, with what its timing depends on.
struct Timed {
  Timed(const Instruction& instruction, const Target& target);

  bool HasVariableLatency() const { return pipe >= Pipe::kMemory; }

  Instruction instruction;
  const Target* target;
  Pipe pipe;
  std::vector<RegisterUse> uses;
  RegisterSet reads;
  RegisterSet writes;
};

// Whether either writes a register that the other reads or writes.
inline bool Depends(const Timed& first, const Timed& second) {
  return ((first.writes & second.reads) | ((first.reads | first.writes) & second.writes)).any();
}

// In cycles. No fixed latency is longer.
inline constexpr int kLongestLatency = 24;
// The least number of cycles from raising a scoreboard to waiting on it.
inline constexpr int kScoreboardDelay = 2;

// The least number of cycles from the issue of `instruction` to that of the next.
int CyclesOf(const Instruction& instruction);
// As in a wait mask; 0 for kNoScoreboard.
constexpr int ScoreboardBit(uint8_t scoreboard) {
  return scoreboard == kNoScoreboard ? 0 : 1 << scoreboard;
}

// Code is proved against all the rules, but refuted only by the published ones: the figures that
// NVIDIA gave to Mesa, which are for sm_86. The rest are inferred from the code that ptxas writes,
// and ptxas may keep more than the hardware needs.
enum class Rules : uint8_t { kAll, kPublished };
// Whether any of the rules' figures are for `target`.
bool HasFigures(Rules rules, const Target& target);

// The least sum of stalls from `first` up to `second` that fixed latencies demand. `settled` has a
// bit for each of `first.uses` that no longer counts.
int LeastDistance(const Timed& first, const Timed& second, Rules rules = Rules::kAll,
                  uint64_t settled = 0);

// What `second` must wait for, if `first` has variable latency.
enum class Wait { kNothing, kSourcesRead, kResultWritten };
Wait WaitNeeded(const Timed& first, const Timed& second);

// How far `first` must have got once `later` has got as far as `reached`, because the two go
// through one queue in order. ptxas relies on this; the scheduler here does not.
Wait ImpliedByOrder(const Timed& first, const Timed& later, Wait reached);

// Within how many cycles of reading its sources an instruction of variable latency has written its
// result, where ptxas counts on that.
std::optional<int> LatencyOnceStarted(const Timed& timed);

// Whether `later` holds the warp until `first` has read its sources. A BAR without DEFER_BLOCKING
// does so for a memory instruction, since it goes through the same queue.
bool HoldsUntilSourcesAreRead(const Timed& first, const Timed& later);

}  // namespace doorbell::sass
