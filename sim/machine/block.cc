#include "sim/machine/block.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes.h"
#include "encoder/sass/instruction.h"
#include "encoder/submit/qmd.h"
#include "program/build/manifest.h"
#include "program/target/target.h"
#include "sim/core/chance.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/core/memory.h"
#include "sim/exec/places.h"
#include "sim/fast/routine.h"
#include "sim/machine/lane_groups.h"
#include "sim/monitor/monitor.h"
#include "sim/monitor/races.h"
#include "sim/monitor/vector_clock.h"

namespace doorbell::sim {
namespace {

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
        FaultKind::kBadSubmission,
        "its QMD asks for a grid, block, registers or shared memory that the hardware cannot give");
  }
  return threads;
}

BlockState StateOf(const GridRun& run, uint32_t threads) {
  const Manifest& manifest = run.code.build.manifest;
  const Target& target = *manifest.target;
  const uint32_t left_out = run.code.uses_reserve ? 0 : target.reserved_shared_bytes;
  return {run.code,
          static_cast<int64_t>(run.qmd.program_address - manifest.regions.program.base) /
              sass::kWordBytes,
          {target, run.qmd, run.banks, manifest.regions},
          {run.memory, target.first_shared_byte, run.qmd.shared_bytes - left_out,
           size_t{threads} * run.qmd.local_bytes, run.conflicts, run.monitor}};
}

}  // namespace

Block::Block(const GridRun& run, const Routine* routine, size_t seat)
    : run_(run),
      seat_(seat),
      threads_(CheckedThreads(run.qmd, *run.code.build.manifest.target)),
      state_(StateOf(run, threads_)) {
  if (run.options.profiler != nullptr) state_.counts.resize(run.code.slots.size());
  const Checks checks = run.monitor != nullptr ? run.monitor->checks() : Checks{};
  if (checks.control) state_.timings.emplace(run.code, state_.entry);
  if (run.options.order_seed) state_.uniforms.emplace(run.code.instructions);
  state_.print = run.options.print;
  state_.view.checks_barriers = checks.barrier;
  if (routine != nullptr && routine->Fits(run.qmd, run.banks)) {
    routine->FillRows(state_.view);
    state_.steps = routine->steps();
    state_.undefined.assign(routine->undefined().begin(), routine->undefined().end());
  } else {
    const RowOffset end = RowOffsetOf(sass::R(static_cast<int>(run.qmd.registers)));
    for (RowOffset row = kUniforms; row < end; row += kRowBytes) state_.undefined.push_back(row);
  }
  warps_.reserve(AlignUp(threads_, kWarpSize) / kWarpSize);
  for (uint32_t first = 0; first < threads_; first += kWarpSize) {
    warps_.emplace_back(state_, first,
                        kAllLanes >> (kWarpSize - std::min<uint32_t>(threads_ - first, kWarpSize)));
  }
}

uint64_t Block::Run(const Dim3& id) {
  Begin(id);
  uint64_t last_work = 0;
  for (Turn turn = RunRound(); turn != Turn::kIdle; turn = RunRound()) {
    if (turn == Turn::kWorked) last_work = executed();
    if (executed() - last_work > kWaitBudget) FailWaiting();
  }
  return executed();
}

void Block::Begin(const Dim3& id) {
  TakeSeat();
  state_.view.BeginBlock(id);
  state_.spaces.BeginBlock(id, threads_, run_.options.shared_poison.value_or(kPoison));
  state_.barriers.assign(run_.qmd.barriers, {});
  if (run_.options.order_seed) state_.spaces.chance.emplace(*run_.options.order_seed, id);
  for (Warp& warp : warps_) warp.Reset();
}

void Block::TakeSeat() {
  if (run_.monitor == nullptr) return;
  run_.monitor->SwitchTo(
      seat_, [this](const Fault& fault) { return Placed(*running_, running_->at(), fault); });
}

Turn Block::Continue() {
  TakeSeat();
  return RunRound();
}

Turn Block::RunRound() {
  Turn turn = TakeTurns();
  for (uint32_t barrier = 0; barrier < state_.barriers.size(); ++barrier) {
    if (TryToOpen(barrier)) turn = Turn::kWorked;
  }
  if (turn != Turn::kIdle) return turn;
  for (const Warp& warp : warps_) {
    if (warp.groups().alive() != 0) Deadlock(warp);
  }
  return Turn::kIdle;
}

Turn Block::TakeTurns() {
  Turn most = Turn::kIdle;
  if (std::optional<Chance>& chance = state_.spaces.chance) {
    for (const int warp : chance->Permutation(static_cast<int>(warps_.size()))) {
      most = std::max(most, TakeTurn(warps_[warp]));
    }
  } else {
    for (Warp& warp : warps_) {
      if (warp.groups().alive() != 0) most = std::max(most, TakeTurn(warp));
    }
  }
  return most;
}

Turn Block::TakeTurn(Warp& warp) {
  try {
    const Warp* before = std::exchange(running_, &warp);
    const Turn turn = warp.Run();
    if (turn == Turn::kIdle) {
      running_ = before;
    } else if (executed() > run_.block_budget) {
      throw Fault(
          FaultKind::kEndless,
          fmt::format("the block has not ended after {} warp instructions", run_.block_budget));
    }
    return turn;
  } catch (const Fault& fault) {
    throw Placed(warp, warp.at(), fault);
  }
}

// A warp has arrived once all its lanes that have not exited have.
bool Block::TryToOpen(uint32_t number) {
  Barrier& barrier = state_.barriers[number];
  uint32_t alive = 0;
  uint32_t waiting = 0;
  for (size_t i = 0; i < warps_.size() && barrier.voters > 0; ++i) {
    const LaneGroups& groups = warps_[i].groups();
    if (groups.alive() == 0) continue;
    alive |= 1U << i;
    if (groups.WaitingAt(number) == groups.alive()) waiting |= 1U << i;
  }
  const uint32_t arrived = waiting | barrier.passers;
  const bool is_full =
      barrier.expected == 0
          ? (alive & ~arrived) == 0
          : std::cmp_greater_equal(kWarpSize * std::popcount(arrived), barrier.expected);
  if (arrived == 0 || !is_full) return false;
  const uint32_t result = std::array<uint32_t, 3>{barrier.ayes, barrier.ayes == barrier.voters,
                                                  barrier.ayes != 0}[barrier.reduction];
  ForEachLane(waiting, [&](int warp) {
    running_ = &warps_[warp];
    warps_[warp].Pass(number, result);
  });
  if (state_.spaces.checks_races()) Meet(barrier, waiting);
  barrier = {};
  return true;
}

void Block::Meet(const Barrier& barrier, uint32_t warps) {
  RaceDetector& races = *run_.monitor->races();
  if (barrier.expected != 0) return races.MeetWarps(warps, &barrier - state_.barriers.data());
  std::array<uint32_t, kWarpsPerBlock> exited{};
  for (int warp = 0; warp < std::ssize(warps_); ++warp) {
    // A warp that arrived without waiting may have exited since.
    if (!HasLane(barrier.passers, warp)) exited[warp] = ~warps_[warp].groups().alive();
  }
  races.MeetAll(exited);
}

void Block::Deadlock(const Warp& warp) const {
  const LaneGroups::Group& group =
      *std::ranges::max_element(warp.groups().all(), {}, &LaneGroups::Group::waits);
  throw Placed(
      warp, group.at - 1,
      Fault(
          FaultKind::kDeadlock,
          fmt::format("lanes {:#010x} wait for ever, since other threads wait elsewhere (barrier)",
                      group.lanes)));
}

void Block::FailWaiting() const {
  throw Placed(
      *running_, running_->at(),
      Fault(FaultKind::kEndless,
            fmt::format("it waits for ever for memory to change{}",
                        run_.options.is_cooperative || run_.qmd.geometry.grid == Dim3{1, 1, 1}
                            ? ""
                            : "; only in a cooperative launch may it wait for a later block")));
}

Fault Block::Placed(const Warp& warp, int64_t at, const Fault& fault) const {
  const Dim3& id = state_.view.id;
  Fault placed =
      fault.After(fmt::format("block ({}, {}, {}), warp {}, at {}", id[0], id[1], id[2],
                              &warp - warps_.data(), run_.code.Describe(at, state_.entry)));
  placed.code_offset = static_cast<uint32_t>(at - state_.entry) * sass::kWordBytes;
  return placed;
}

}  // namespace doorbell::sim
