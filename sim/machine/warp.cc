#include "sim/machine/warp.h"

#include <utility>

#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/mask_union.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/semantics.h"
#include "program/target/system_function.h"
#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/core/wait_loops.h"
#include "sim/exec/collectives.h"
#include "sim/exec/conversions.h"
#include "sim/exec/float_ops.h"
#include "sim/exec/system_calls.h"
#include "sim/monitor/monitor.h"

namespace doorbell::sim {
namespace {

using sass::ConvergenceOp;
using sass::Instruction;
using sass::Op;
using sass::OpClass;
using Waits = LaneGroups::Waits;

// Instructions after which other lanes and warps get a turn, in case these wait for them.
constexpr uint64_t kTurn = 1 << 12;

int64_t WordsIn(int64_t bytes) {
  if (bytes % sass::kWordBytes == 0) return bytes / sass::kWordBytes;
  throw Fault(FaultKind::kBadCode, "it jumps into the middle of a word");
}

// The barrier that a BAR names, and how many threads it waits for. A register that gives both has
// the count in its high half.
std::pair<int, int> BarrierAndThreads(const Instruction& in, const WarpRegisters& registers) {
  const bool computes_barrier = in.b.kind != sass::Operand::Kind::kNone;
  const bool computes_threads = in.c.kind != sass::Operand::Kind::kNone;
  if (!computes_barrier && !computes_threads) return {in.barrier, in.barrier_threads};
  const uint32_t word =
      registers.Get(computes_barrier ? in.b : in.c)[std::countr_zero(registers.enabled())];
  return {computes_barrier ? word & 0xf : in.barrier,
          computes_threads ? (computes_barrier ? word >> 16 : word) & 0xfff : in.barrier_threads};
}

void ExecuteInteger(const Instruction& in, WarpRegisters& registers) {
  if (in.op == Op::kR2ur) {
    // Its predicate tells the lanes whose value is not the one that it takes.
    const Register values = registers.Get(in.a);
    const uint32_t taken = values[std::countr_zero(registers.enabled())];
    registers.SetMask(in.predicate_out,
                      LanesWhere(kAllLanes, [&](int lane) { return values[lane] != taken; }));
  }
  sass::Semantics(in, registers).Execute();
}

}  // namespace

void ExecuteGenerally(const Code::Slot& slot, WarpRegisters& registers, MemoryUnit& memory) {
  const Instruction& in = *slot.instruction;
  switch (sass::ClassOf(in.op)) {
    case OpClass::kInteger:
      return ExecuteInteger(in, registers);
    case OpClass::kFloat:
      return ExecuteFloat(in, registers);
    case OpClass::kConversion:
      return ExecuteConversion(in, registers);
    case OpClass::kWarp:
      return ExecuteCollective(in, registers);
    case OpClass::kMemory:
      return memory.Access(slot, registers);
    case OpClass::kFence:
      return memory.Fence(in, registers.first_thread() / kWarpSize);
    case OpClass::kJump:
    case OpClass::kConvergence:
    case OpClass::kBarrier:
    case OpClass::kIdle:
    case OpClass::kProgramCounter:
      break;
  }
  sass::ThrowUnhandled(in.op);
}

Warp::Warp(BlockState& block, uint32_t first_thread, uint32_t lanes)
    : block_(&block),
      launched_(lanes),
      registers_(block.view, first_thread),
      memory_(block.spaces) {}

void Warp::Reset() {
  registers_.Reset(block_->undefined);
  barrier_result_ = 0;
  memory_.Reset();
  groups_.Reset(block_->entry, launched_);
  hazards_.Reset();
  spare_reads_.Clear();
  yielded_at_.reset();
  if (block_->spaces.chance) seeded_order_.emplace(*block_->spaces.chance, *block_->uniforms);
}

Turn Warp::Run() {
  uint64_t& executed = block_->view.executed;
  const uint64_t start = executed;
  if (seeded_order_) {
    RunInSeededOrder();
    return executed != start ? Turn::kWorked : Turn::kIdle;
  }
  yielders_ = 0;
  has_polled_in_vain_ = false;
  while (const std::optional<LaneGroups::Group> group = groups_.Take(yielded_at_)) {
    const int64_t others = groups_.NextAbove(group->at);
    for (at_ = group->at;; ++at_) {
      const Step* untried = RunSteps(group->lanes, others);
      if (at_ == others || !RunOne(group->lanes, untried)) break;
    }
    if (at_ == others) groups_.Put({at_, group->lanes});
    if (executed - start < kTurn && !has_polled_in_vain_) continue;
    EndTurn(group->lanes, others);
    break;
  }
  if (has_polled_in_vain_ && block_->code.slots[at_].wait == WaitRole::kEndlessRepeat) {
    const uint64_t trip = at_ + 1 - sass::TargetOf(*block_->code.instructions[at_], at_);
    if (executed - start <= trip) return Turn::kWaited;
  }
  return executed != start ? Turn::kWorked : Turn::kIdle;
}

void Warp::EndTurn(uint32_t lanes, int64_t others) {
  // Lanes that have had a whole turn while others could have run go last in the next.
  yielded_at_ = others != INT64_MAX ? std::optional(others - 1) : std::nullopt;
  // The lane that has won a lock waits at a BSYNC for those that spin on it, until they yield.
  if ((yielders_ & lanes) == 0) return;
  for (const uint32_t met : groups_.ReleaseWithout(yielders_ & lanes)) Meet(met);
}

void Warp::RunInSeededOrder() {
  for (uint32_t left = block_->spaces.chance->Length(); left > 0; --left) {
    const std::optional<LaneGroups::Group> group = seeded_order_->Take(groups_);
    if (!group) return;
    at_ = group->at;
    const Instruction& in = *Fetch().instruction;
    const uint32_t enabled =
        group->lanes & registers_.Mask(in.guard) & registers_.Mask(in.predicate_in);
    seeded_order_->Note(*group, in, enabled, groups_);
    if (RunOne(group->lanes, nullptr)) groups_.Put({at_ + 1, group->lanes});
    if (in.op != Op::kYield) continue;
    for (const uint32_t met : groups_.Release()) Meet(met);
  }
}

inline const Step* Warp::RunSteps(uint32_t lanes, int64_t end) {
  const std::span<const Step> steps = block_->steps;
  const auto index = static_cast<uint64_t>(at_ - block_->entry);
  if (index >= steps.size()) return nullptr;
  const Step* const first = &steps[index];
  if (!block_->counts.empty() || block_->timings || !spare_reads_.empty()) return first;
  const Step* const stop = first + std::min<uint64_t>(end - at_, steps.size() - index);
  const Step* step = first;
  for (; step != stop && !step->interrupts; ++step) {
    const uint32_t enabled = lanes & registers_.Mask(step->guard);
    if (enabled != 0 && !step->run(*step, registers_, memory_, enabled | step->also_enabled)) break;
  }
  at_ += step - first;
  block_->view.executed += step - first;
  return step->interrupts ? step : nullptr;
}

inline bool Warp::RunOne(uint32_t lanes, const Step* untried) {
  const Code::Slot& slot = Fetch();
  const Instruction& in = *slot.instruction;
  const uint32_t enabled = lanes & registers_.Mask(in.guard);
  ++block_->view.executed;
  memory_.Await(in.control.wait_mask);
  if (!block_->counts.empty()) Count(in, enabled, registers_, block_->counts[at_]);
  if (block_->timings) hazards_.Issue(*block_->timings, at_, lanes, enabled);
  if (!spare_reads_.empty()) spare_reads_.Pass(slot, lanes, registers_, block_->spaces);
  if (sass::TestsConvergence(in)) {
    TestConvergence(in, lanes, enabled & registers_.Mask(in.predicate_in));
    return false;
  }
  if (enabled == 0) return true;
  registers_.Enable(enabled);
  if (in.op == Op::kExit && (enabled & registers_.Mask(in.predicate_in)) == groups_.alive()) {
    groups_.Exit(enabled);
    return false;
  }
  switch (sass::ClassOf(in.op)) {
    case OpClass::kInteger:
    case OpClass::kFloat:
    case OpClass::kConversion:
    case OpClass::kWarp:
    case OpClass::kMemory:
    case OpClass::kFence:
      if (untried == nullptr ||
          !untried->run(*untried, registers_, memory_, enabled | untried->also_enabled)) {
        Compute(slot);
      }
      return true;
    case OpClass::kJump:
    case OpClass::kConvergence:
      Steer(in, lanes, enabled);
      return false;
    case OpClass::kBarrier:
      return UseBarrier(in, lanes, enabled);
    case OpClass::kIdle:
      Idle(in);
      return true;
    case OpClass::kProgramCounter: {
      const int64_t named = in.names_target ? sass::TargetOf(in, at_) : at_;
      registers_.SetWide(in.d, 2,
                         WarpRegisters::Constant((named - block_->entry) * sass::kWordBytes));
      return true;
    }
  }
  sass::ThrowUnhandled(in.op);
}

void Warp::Pass(uint32_t barrier, uint32_t result) {
  groups_.ReleaseBarrier(barrier);
  spare_reads_.Settle(registers_.first_thread(), block_->spaces, /*whole_block=*/true);
  barrier_result_ = result;
}

inline const Code::Slot& Warp::Fetch() {
  if (at_ < 0 || at_ >= std::ssize(block_->code.slots)) {
    throw Fault(FaultKind::kBadCode, "no code is mapped there");
  }
  const Code::Slot& slot = block_->code.slots[at_];
  if (!slot.instruction) {
    throw Fault(FaultKind::kUnknownInstruction, "unknown instruction, or one that is not modelled");
  }
  if (slot.registers_needed > block_->view.qmd.registers) {
    throw Fault(FaultKind::kBadCode,
                fmt::format("it needs {} registers, and the QMD gives {}", slot.registers_needed,
                            block_->view.qmd.registers));
  }
  return slot;
}

void Warp::Compute(const Code::Slot& slot) {
  // A load that a step has run found all its words written, and no race was looked for.
  if (slot.spare.loads != 0 && block_->spaces.monitor != nullptr) {
    spare_reads_.Load(slot, registers_, *block_->spaces.monitor);
  }
  ExecuteGenerally(slot, registers_, memory_);
}

bool Warp::UseBarrier(const Instruction& in, uint32_t lanes, uint32_t enabled) {
  switch (sass::As<sass::BarrierOp>(in.op)) {
    case sass::BarrierOp::kBar:
      groups_.Put({at_ + 1, lanes & ~enabled});
      Arrive(in, enabled);
      return false;
    case sass::BarrierOp::kB2r:
      registers_.Write(in.d, 0, WarpRegisters::Constant(barrier_result_));
      registers_.SetMask(in.predicate_out, barrier_result_ != 0 ? kAllLanes : 0);
      return true;
  }
  sass::ThrowUnhandled(in.op);
}

void Warp::Idle(const Instruction& in) {
  switch (sass::As<sass::IdleOp>(in.op)) {
    case sass::IdleOp::kNop:
      // Where the lanes are known to run together, a NOP is all that is left of __syncwarp.
      return Meet(registers_.enabled());
    case sass::IdleOp::kYield:
      yielders_ |= registers_.enabled();
      return;
    case sass::IdleOp::kNanosleep:  // Other lanes and warps get their turns without being asked.
    // These two let a launch overlap the one before it, which none here does.
    case sass::IdleOp::kAcqbulk:
    case sass::IdleOp::kPreexit:
      return;
  }
  sass::ThrowUnhandled(in.op);
}

void Warp::Steer(const Instruction& in, uint32_t lanes, uint32_t enabled) {
  enabled &= registers_.Mask(in.predicate_in);
  groups_.Put({at_ + 1, lanes & ~enabled});
  if (enabled == 0) return;
  sass::Jumps(in.op) ? Jump(in, enabled) : Converge(in, enabled);
  if (in.op == Op::kBra) return;
  for (const uint32_t met : groups_.Release()) Meet(met);
}

void Warp::TestConvergence(const Instruction& in, uint32_t lanes, uint32_t enabled) {
  const uint32_t named = registers_.Scalar(in.a, 0) ^ (in.a.negated ? kAllLanes : 0);
  const uint32_t mask = in.a.kind == sass::Operand::Kind::kNone ? kAllLanes : named;
  // Under a guard, the mask is a guess that the guard checks.
  if (block_->view.checks_barriers && in.guard == sass::kPt) ExpectNamed(lanes, mask);
  const bool goes_slowly = seeded_order_ &&
                           sass::TestsUnionOfMasks(block_->code.instructions, at_) &&
                           block_->spaces.chance->OneIn(2);
  const bool is_converged =
      !goes_slowly && enabled == lanes && (mask & groups_.alive() & ~lanes) == 0;
  const bool jumps = is_converged == (in.branch_mode == sass::kBranchIfConverged);
  groups_.Put({jumps ? sass::TargetOf(in, at_) : at_ + 1, lanes});
}

void Warp::Jump(const Instruction& in, uint32_t enabled) {
  switch (sass::As<sass::JumpOp>(in.op)) {
    case sass::JumpOp::kBra:
    case sass::JumpOp::kBrx:
    case sass::JumpOp::kCall:
    case sass::JumpOp::kRet:
      return in.is_absolute ? JumpToAddress(in, enabled) : Branch(in, enabled);
    case sass::JumpOp::kExit:
      return groups_.Exit(enabled);
    case sass::JumpOp::kBpt:
      throw Fault(FaultKind::kTrap, "the kernel traps");
  }
  sass::ThrowUnhandled(in.op);
}

void Warp::Branch(const Instruction& in, uint32_t enabled) {
  if (sass::HasTarget(in)) {
    if (in.distance == -sass::kWordBytes) {
      throw Fault(FaultKind::kEndless, "it branches to itself for ever");
    }
    has_polled_in_vain_ =
        block_->code.slots[at_].wait != WaitRole::kNone && !memory_.HasChangedMemory();
    return groups_.Put({sass::TargetOf(in, at_), enabled});
  }
  const Lanes distances = registers_.GetWide(in.a, 2) + WarpRegisters::Constant(in.distance);
  ForEachLane(enabled, [&](int lane) {
    groups_.Put({at_ + 1 + WordsIn(distances.SignedAt(lane)), 1U << lane});
  });
}

// A kernel's code sees itself at address 0, as LEPC has it.
void Warp::JumpToAddress(const Instruction& in, uint32_t enabled) {
  const Lanes addresses = registers_.GetWide(in.a, 2) + WarpRegisters::Constant(in.distance);
  const Lanes returns = registers_.GetWide(
      sass::CallsOutside(in) ? sass::R(sass::kReturnAddressRegister) : sass::kRz, 2);
  ForEachLane(enabled, [&](int lane) {
    int64_t address = addresses.SignedAt(lane);
    if (const auto function = SystemFunctionAt(address); function && sass::CallsOutside(in)) {
      CallSystemFunction(*function, lane, registers_, memory_, block_->print);
      address = returns.SignedAt(lane);
    }
    if (address == 0) throw Fault(FaultKind::kBadCode, "it jumps to a null pointer");
    groups_.Put({block_->entry + WordsIn(address), 1U << lane});
  });
}

void Warp::Converge(const Instruction& in, uint32_t enabled) {
  const auto number = static_cast<uint32_t>(in.convergence_barrier);
  Register& wanted = groups_.Convergence(number);
  const Register given = registers_.Get(in.b);
  switch (sass::As<ConvergenceOp>(in.op)) {
    case ConvergenceOp::kBsync:
      groups_.Seclude(enabled, 0);
      return groups_.Put({at_ + 1, enabled, Waits::kConvergence, number});
    case ConvergenceOp::kWarpsync:
      return ForEachLane(enabled, [&](int lane) {
        const bool names_lanes = in.b.kind != sass::Operand::Kind::kNone;
        const uint32_t mask = names_lanes ? given[lane] : kAllLanes;
        if (block_->view.checks_barriers) {
          ExpectNamed(1U << lane, mask);
          ExpectNoneWaitElsewhere(mask);
        }
        groups_.Seclude(1U << lane, sass::RunsMasksApart(in) ? mask : 0);
        groups_.Put({at_ + 1, 1U << lane, Waits::kLanes, mask});
      });
    case ConvergenceOp::kEndCollective:
      groups_.Seclude(enabled, 0);
      break;
    case ConvergenceOp::kBssy:
      if (enabled == kAllLanes) {
        wanted.fill(enabled);
      } else {
        ForEachLane(enabled, [&](int lane) { wanted[lane] = enabled; });
      }
      break;
    case ConvergenceOp::kBreak:
      for (uint32_t& lanes : wanted) lanes &= ~enabled;
      break;
    case ConvergenceOp::kBmovFrom:
      registers_.Set(in.d, 0, wanted);
      if (in.clears) ForEachLane(enabled, [&](int lane) { wanted[lane] = 0; });
      break;
    case ConvergenceOp::kBmovTo:
      ForEachLane(enabled, [&](int lane) { wanted[lane] = given[lane]; });
      break;
  }
  groups_.Put({at_ + 1, enabled});
}

void Warp::Arrive(const Instruction& in, uint32_t enabled) {
  const auto [number, threads] = BarrierAndThreads(in, registers_);
  if (number >= std::ssize(block_->barriers)) {
    throw Fault(FaultKind::kBadCode,
                fmt::format("the QMD gives {} barriers", block_->barriers.size()));
  }
  Barrier& barrier = block_->barriers[number];
  // Parts of a block that name their size may meet from different places.
  if (block_->view.checks_barriers && threads == 0 && barrier.voters != 0 && barrier.at != at_ &&
      !sass::MayMeetAtBoth(block_->code.instructions, barrier.at, at_)) {
    throw Fault(FaultKind::kBarrier,
                fmt::format("lanes {:#010x} reach it, while other threads wait at {} (barrier)",
                            enabled, block_->code.Describe(barrier.at, block_->entry)));
  }
  groups_.Seclude(enabled, 0);
  barrier.at = at_;
  barrier.expected = threads;
  barrier.reduction = in.barrier_reduction;
  barrier.voters += std::popcount(enabled);
  barrier.ayes += std::popcount(enabled & registers_.Mask(in.predicate_in));
  if (in.barrier_mode != sass::kBarrierArrive) {
    return groups_.Put({at_ + 1, enabled, Waits::kBarrier, static_cast<uint32_t>(number)});
  }
  const uint32_t warp = registers_.first_thread() / kWarpSize;
  barrier.passers |= 1U << warp;
  spare_reads_.Settle(registers_.first_thread(), block_->spaces, /*whole_block=*/true);
  if (threads != 0 && block_->spaces.checks_races()) {
    block_->spaces.monitor->races()->Arrive(warp, number);
  }
  groups_.Put({at_ + 1, enabled});
}

void Warp::ExpectNoneWaitElsewhere(uint32_t mask) const {
  for (const LaneGroups::Group& group : groups_.all()) {
    if (group.waits != Waits::kLanes || group.key != mask || group.at == at_ + 1) continue;
    throw Fault(FaultKind::kBarrier,
                fmt::format("it is reached while lanes {:#010x} wait at {} (barrier)", group.lanes,
                            block_->code.Describe(group.at - 1, block_->entry)));
  }
}

void Warp::ExpectNamed(uint32_t lanes, uint32_t mask) {
  if ((lanes & ~mask) == 0) return;
  throw Fault(FaultKind::kBarrier,
              fmt::format("lane {} gives the mask {:#010x}, which leaves it out (barrier)",
                          std::countr_zero(lanes & ~mask), mask));
}

void Warp::Meet(uint32_t lanes) {
  spare_reads_.Settle(registers_.first_thread(), block_->spaces, /*whole_block=*/false);
  if (!block_->spaces.checks_races()) return;
  block_->spaces.monitor->races()->MeetLanes(registers_.first_thread() / kWarpSize, lanes);
}

}  // namespace doorbell::sim
