// The `control` obligation. The hardware does not check register dependences, so on every path the
// control codes must keep each instruction far enough from those that it depends on:
//
//   [B------:R-:W0:-:S02] S2R R0, SR_TID.X      raises scoreboard 0 until R0 has landed
//   [B0-----:R-:W-:-:S04] IADD3 R1, R0, 1, RZ   waits for scoreboard 0, then stalls 4 cycles
//   [B------:R-:W-:-:S01] MOV R2, R1            issues 4 cycles later, as the table demands
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "encoder/sass/flow.h"
#include "program/target/target.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// A dependence between two instructions, given by index, that control codes do not cover.
struct Hazard {
  enum class Kind { kTooSoon, kNoWait, kStaleReuse };

  Kind kind;
  int first;
  int second;
  int distance = 0;  // In cycles. Both are for kTooSoon.
  int needed = 0;
  // False if it rests on a figure or a rule that was only inferred from what ptxas writes.
  bool is_certain = false;
};

// For each instruction that can be reached, its worst hazard with any later one.
std::vector<Hazard> FindHazards(const sass::Code& code,
                                const std::vector<std::vector<int>>& successors,
                                const Target& target);

// What `control` says of a kernel that has a hazard.
struct ControlFinding {
  bool refutes;  // Otherwise the obligation is unknown.
  std::string message;
};
std::optional<ControlFinding> CheckControl(const Kernel& kernel);

}  // namespace doorbell::verify
