// Runs one warp: fetches its instructions, follows its branches, and stops at barriers.
//
// Run takes a group of lanes out of LaneGroups and runs it straight on. The first choice for an
// instruction is its Step, which does all 32 lanes in SIMD. An instruction that has no Step, or
// whose Step declines, takes the general path. A branch or a wait puts the lanes back in
// LaneGroups, perhaps as two groups, and Run takes the next.
#pragma once

#include <functional>
#include <string_view>

#include "encoder/sass/instruction.h"
#include "sim/core/code.h"
#include "sim/exec/memory_ops.h"
#include "sim/exec/places.h"
#include "sim/exec/profiler.h"
#include "sim/exec/registers.h"
#include "sim/exec/spaces.h"
#include "sim/exec/spare_reads.h"
#include "sim/fast/routine.h"
#include "sim/machine/lane_groups.h"
#include "sim/machine/seeded_order.h"
#include "sim/machine/uniform_liveness.h"
#include "sim/monitor/hazards.h"

namespace doorbell::sim {

// One of a block's barriers, since it last opened.
struct Barrier {
  uint32_t expected = 0;  // Threads; 0 for all that have not exited.
  uint32_t passers = 0;   // A bit for each warp that arrived and did not wait.
  uint8_t reduction = sass::kBarrierCount;
  uint32_t voters = 0;  // The threads that have arrived.
  uint32_t ayes = 0;    // Those among them whose predicate holds.
  int64_t at = 0;       // The BAR at which the latest threads arrived.
};

struct BlockState {
  const Code& code;
  int64_t entry;
  BlockView view;
  Spaces spaces;
  std::vector<Barrier> barriers;
  CountsByInstruction counts;      // Empty unless the run is profiled.
  std::optional<Timings> timings;  // If `control` is checked.
  std::span<const Step> steps;     // From the entry. Empty if the kernel has none that can be used.
  std::vector<RowOffset> undefined;             // What a warp must reset.
  std::optional<UniformLiveness> uniforms;      // If the run has an order seed.
  std::function<void(std::string_view)> print;  // As in Options.
};

// Runs an arithmetic, collective, memory or fence instruction without the help of a Step. Throws
// Fault, or std::logic_error for any other class, since those need a Warp.
void ExecuteGenerally(const Code::Slot& slot, WarpRegisters& registers, MemoryUnit& memory);

// What came of a turn, from the least to the most.
enum class Turn : uint8_t {
  kIdle,    // No lane could run.
  kWaited,  // Lanes only went round a loop that they cannot leave until memory changes.
  kWorked,
};

class Warp {
 public:
  Warp(BlockState& block, uint32_t first_thread, uint32_t lanes);

  void Reset();
  // Runs for a while, or until no lane can go on. Throws Fault.
  Turn Run();
  // Frees the lanes that wait at a barrier of the block. `result` is what a B2R then reads.
  void Pass(uint32_t barrier, uint32_t result);

  const LaneGroups& groups() const { return groups_; }
  // The index of the instruction that is running, or that faulted.
  int64_t at() const { return at_; }

 private:
  void RunInSeededOrder();
  // After `lanes` have run last. `others` is the address of the nearest group above them.
  void EndTurn(uint32_t lanes, int64_t others);
  // Goes as far towards `end` as steps alone can. Returns the step that comes next, or null if
  // there is none or it has already declined.
  const Step* RunSteps(uint32_t lanes, int64_t end);
  // Returns false if it has put the lanes back, or they have exited, so that they cannot go
  // straight on.
  bool RunOne(uint32_t lanes, const Step* untried);
  const Code::Slot& Fetch();
  void Compute(const Code::Slot& slot);
  // Returns false if it has put the lanes back, or they have exited, so that they cannot go
  // straight on.
  bool UseBarrier(const sass::Instruction& instruction, uint32_t lanes, uint32_t enabled);
  void Idle(const sass::Instruction& instruction);
  // Puts `lanes` back, each where the instruction sends it.
  void Steer(const sass::Instruction& instruction, uint32_t lanes, uint32_t enabled);
  void Jump(const sass::Instruction& instruction, uint32_t enabled);
  void Branch(const sass::Instruction& instruction, uint32_t enabled);
  void JumpToAddress(const sass::Instruction& instruction, uint32_t enabled);
  void TestConvergence(const sass::Instruction& instruction, uint32_t lanes, uint32_t enabled);
  void Converge(const sass::Instruction& instruction, uint32_t enabled);
  void Arrive(const sass::Instruction& instruction, uint32_t enabled);
  void ExpectNoneWaitElsewhere(uint32_t mask) const;
  static void ExpectNamed(uint32_t lanes, uint32_t mask);
  // Tells the monitor that these lanes have synchronised.
  void Meet(uint32_t lanes);

  BlockState* block_;
  uint32_t launched_;
  WarpRegisters registers_;
  MemoryUnit memory_;
  LaneGroups groups_;
  std::optional<SeededOrder> seeded_order_;
  HazardDetector hazards_;
  SpareReads spare_reads_;
  int64_t at_ = 0;
  std::optional<int64_t> yielded_at_;  // Groups past this address go first in the next turn.
  uint32_t yielders_ = 0;              // The lanes that have run a YIELD in this turn.
  bool has_polled_in_vain_ = false;    // The instruction at `at_` has repeated a wait loop.
  uint32_t barrier_result_ = 0;
};

}  // namespace doorbell::sim
