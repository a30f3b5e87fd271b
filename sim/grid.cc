#include "sim/grid.h"

#include <algorithm>
#include <map>

#include "encoder/sass/codec.h"
#include "encoder/sass/dependence.h"
#include "encoder/sass/printer.h"
#include "sim/execute.h"

namespace doorbell::sim {
namespace {

using sass::Op;

struct Warp {
  WarpRegisters registers;
  uint32_t launched;
  // Lanes that run together. The lowest address goes first, so paths rejoin where they meet.
  int64_t at = 0;
  uint32_t lanes = 0;
  std::map<int64_t, uint32_t> waiting;

  void GoTo(int64_t next) {
    at = next;
    if (waiting.empty()) return;
    if (lanes != 0) waiting[at] |= lanes;
    std::tie(at, lanes) = *waiting.begin();
    waiting.erase(waiting.begin());
  }
};

uint32_t CheckedThreads(const submit::Qmd& qmd, const Target& target) {
  const auto& [grid, block] = qmd.geometry;
  const uint64_t threads = uint64_t{block[0]} * block[1] * block[2];
  bool fits = threads <= target.max_threads && qmd.registers <= target.max_registers_per_thread &&
              qmd.shared_bytes >= target.reserved_shared_bytes;
  for (size_t axis = 0; axis < 3; ++axis) {
    fits = fits && grid[axis] >= 1 && grid[axis] <= target.max_grid[axis] && block[axis] >= 1 &&
           block[axis] <= target.max_block[axis];
  }
  if (!fits) {
    throw Fault(
        "its QMD asks for a grid, block, registers or shared memory that the hardware cannot give");
  }
  return threads;
}

class Block {
 public:
  explicit Block(const GridRun& run) : run_(run) {
    const Manifest& manifest = run.code.build.manifest;
    const uint32_t threads = CheckedThreads(run.qmd, *manifest.target);
    entry_ = static_cast<int64_t>(run.qmd.program_address - manifest.regions.program.base) /
             sass::kWordBytes;
    shared_.resize(run.qmd.shared_bytes - manifest.target->reserved_shared_bytes);
    for (uint32_t first = 0; first < threads; first += kWarpSize) {
      warps_.push_back({{run.qmd, run.banks[0], first},
                        kAllLanes >> (kWarpSize - std::min<uint32_t>(threads - first, kWarpSize))});
    }
  }

  uint64_t Run(const Dim3& id) {
    executed_ = 0;
    std::ranges::fill(shared_, kPoison);
    for (Warp& warp : warps_) {
      warp.registers.Reset(id);
      warp.at = entry_;
      warp.lanes = warp.launched;
    }
    do {
      barrier_.reset();
      for (size_t index = 0; index < warps_.size(); ++index) {
        try {
          while (warps_[index].lanes != 0 && Step(warps_[index])) {
          }
        } catch (const Fault& fault) {
          throw Fault(fmt::format("block ({}, {}, {}), warp {}, at {}: {}", id[0], id[1], id[2],
                                  index, Describe(warps_[index].at), fault.what()));
        }
      }
    } while (barrier_);
    return executed_;
  }

 private:
  // Returns false once the warp has arrived at a barrier.
  bool Step(Warp& warp) {
    const sass::Instruction& instruction = Fetch(warp.at);
    const uint32_t enabled = warp.lanes & warp.registers.Mask(instruction.guard);
    if (enabled != 0) {
      if (instruction.op == Op::kExit) {
        warp.lanes &= ~enabled;
      } else if (instruction.op == Op::kBra) {
        if (instruction.number == -sass::kWordBytes) throw Fault("it branches to itself for ever");
        warp.waiting[sass::Successors(instruction, warp.at).back()] |= enabled;
        warp.lanes &= ~enabled;
      } else if (instruction.op == Op::kBar) {
        Arrive(warp, enabled, instruction.number);
      } else {
        warp.registers.Enable(enabled);
        Execute(instruction, warp.registers, {run_.memory, shared_, run_.conflicts});
      }
    }
    warp.GoTo(warp.at + 1);
    return instruction.op != Op::kBar || enabled == 0;
  }

  const sass::Instruction& Fetch(int64_t at) {
    if (at < 0 || at >= std::ssize(run_.code.slots)) throw Fault("no code is mapped there");
    const Code::Slot& slot = run_.code.slots[at];
    if (!slot.instruction) throw Fault("unknown instruction");
    if (slot.registers_needed > run_.qmd.registers) {
      throw Fault(fmt::format("it needs {} registers, and the QMD gives {}", slot.registers_needed,
                              run_.qmd.registers));
    }
    if (++executed_ > run_.block_budget) {
      throw Fault(
          fmt::format("the block has not ended after {} warp instructions", run_.block_budget));
    }
    return *slot.instruction;
  }

  void Arrive(const Warp& warp, uint32_t enabled, int64_t barrier) {
    if (barrier >= run_.qmd.barriers) {
      throw Fault(fmt::format("the QMD gives {} barriers", run_.qmd.barriers));
    }
    if (enabled != warp.lanes || !warp.waiting.empty()) {
      throw Fault("only part of the warp reaches it");
    }
    if (barrier_.value_or(barrier) != barrier) {
      throw Fault(fmt::format("other warps wait at barrier {}", *barrier_));
    }
    barrier_ = barrier;
  }

  std::string Describe(int64_t at) const {
    const int64_t offset = (at - entry_) * sass::kWordBytes;
    if (at < 0 || at >= std::ssize(run_.code.slots)) return fmt::format("{:#06x}", offset);
    return sass::DescribeWord(&run_.code.build.program[at * sass::kWordBytes], offset);
  }

  const GridRun& run_;
  int64_t entry_ = 0;
  Bytes shared_;
  std::vector<Warp> warps_;
  std::optional<int64_t> barrier_;  // Where warps have arrived in this round.
  uint64_t executed_ = 0;
};

}  // namespace

Code::Code(const Build& build) : build(build) {
  for (const auto& instruction : sass::DecodeAll(build.program)) {
    slots.push_back({instruction,
                     instruction ? static_cast<uint32_t>(sass::RegistersNeeded(*instruction)) : 0});
  }
}

uint64_t RunGrid(const GridRun& run) {
  Block block(run);
  const Dim3& grid = run.qmd.geometry.grid;
  uint64_t executed = 0;
  for (uint32_t z = 0; z < grid[2]; ++z) {
    for (uint32_t y = 0; y < grid[1]; ++y) {
      for (uint32_t x = 0; x < grid[0]; ++x) executed += block.Run({x, y, z});
    }
  }
  return executed;
}

}  // namespace doorbell::sim
