// Finds the loops in which a thread does nothing but wait for another to change memory:
//
//   loop: LDS R0, [UR4]                  a poll: its address is the same on every trip
//         ISETP.NE.AND P0, PT, R0, RZ
//         @!P0 BRA loop                  a repeat: nothing in the loop stores or meets at a barrier
//
// The simulator lets others run at a repeat. And since a compiler would have moved a plain load out
// of the loop, a shared poll must have been volatile or atomic, which its machine code does not
// say.
#pragma once

#include <cstdint>
#include <vector>

#include "encoder/sass/flow.h"

namespace doorbell::sim {

enum class WaitRole : uint8_t {
  kNone,
  kSharedPoll,
  kRepeat,         // Its loop counts trips or reads the clock, so it may give up waiting.
  kEndlessRepeat,  // Its loop's trips are all alike until memory changes.
};

// For each instruction.
std::vector<WaitRole> FindWaitRoles(const sass::Code& code);

}  // namespace doorbell::sim
