#include "verify/exec/derivations.h"

#include <algorithm>
#include <utility>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/target/target.h"
#include "verify/exec/recorder.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;

// Each result of an instruction is a function of its own, and none has more than this.
constexpr size_t kMostResults = 8;

Instruction WithoutRegisters(Instruction in) {
  in.guard = sass::kPt;
  in.control = {};
  for (const auto member : sass::kOperandMembers) {
    Operand& operand = in.*member;
    const bool is_register = operand.kind == Operand::Kind::kRegister ||
                             operand.kind == Operand::Kind::kUniform || operand.IsPredicate();
    if (is_register && !operand.IsHardwired()) operand.value = 0;
  }
  return in;
}

// Sums of doubles are left out, since of two NaNs they keep one by its place.
bool Commutes(const Instruction& in) {
  const Instruction form = WithoutRegisters(in);
  if (form.a != form.b || form.a.IsHardwired()) return false;
  constexpr std::array kFloats = {Op::kFadd,  Op::kFmul,  Op::kFmnmx,
                                  Op::kHadd2, Op::kHmul2, Op::kHmnmx2};
  const bool is_symmetric_logic =
      in.op == Op::kLop3 && (in.truth_table >> 2 & 3) == (in.truth_table >> 4 & 3);
  return is_symmetric_logic || std::ranges::count(kFloats, in.op) > 0;
}

// Whether a register that holds `held` was given just `result`, wherever `guard` is true.
bool IsWrittenUnder(const Expr& guard, const Variable& result, const Expr& held) {
  if (guard.Is(1)) return held == result;
  const Atom* choice = held.AsAtom();
  return choice != nullptr && choice->kind == Atom::Kind::kSelect &&
         (held == Select(guard, result, choice->operands[1]) ||
          held == Select(guard, result, choice->operands[2]));
}

}  // namespace

Derivations::Derivations(Thread& thread) : thread_(thread) {
  if (thread.context().graph.followed != Followed::kAllValues) return;
  std::vector<Instruction> forms;
  for (const auto& in : thread.context().kernel.code) {
    const Instruction form =
        in && sass::OnlyComputes(in->op) ? WithoutRegisters(*in) : Instruction();
    operations_.push_back(std::ranges::find(forms, form) - forms.begin());
    if (operations_.back() == forms.size()) forms.push_back(form);
  }
}

void Derivations::BeforeStep(const FlowGraph::Node& node) {
  pending_.reset();
  if (operations_.empty() || thread_.recorder().is_trial) return;
  const Instruction& in = thread_.instruction();
  if (in.op == Op::kBar) NoteBarrier();
  if (!node.result_is_needed) return;
  if (in.op == Op::kShfl) {
    pending_ = OfShuffle();
  } else if (in.op == Op::kB2r) {
    if (vote_ && vote_->phase == thread_.state().clock()[kPhase] && in.d.IsHardwired()) {
      pending_ = {Derivation::Kind::kAnyInBlock, 0, {vote_->condition}};
    }
  } else {
    pending_ = OfFunction();
  }
  made_before_ = thread_.recorder().opaque.count();
}

void Derivations::AfterStep() {
  if (!pending_) return;
  Recorder& recorder = thread_.recorder();
  for (const sass::RegisterUse& use : sass::UsesOf(thread_.instruction())) {
    if (!use.IsWrite()) continue;
    const Expr& held = thread_.state().registers[use.id];
    const std::set<Variable> made = recorder.opaque.MadeSince(made_before_, held);
    if (made.size() == 1 && IsWrittenUnder(thread_.guard(), *made.begin(), held)) {
      recorder.trace.derivations.emplace(*made.begin(), *pending_);
    }
    if (pending_->kind == Derivation::Kind::kButterfly) return;  // Its predicate is worked out.
    ++pending_->operation;
  }
}

std::optional<Derivation> Derivations::OfFunction() {
  const Instruction& in = thread_.instruction();
  if (!sass::OnlyComputes(in.op) || in.uniform ||
      sass::EffectsOf(in.op).result != sass::ResultFrom::kOwnSources) {
    return std::nullopt;
  }
  Derivation made{Commutes(in) ? Derivation::Kind::kCommutative : Derivation::Kind::kFunction,
                  kMostResults * operations_[thread_.index()]};
  for (const sass::RegisterUse& use : sass::UsesOf(in)) {
    if (use.IsWrite() || use.operand == &Instruction::guard) continue;
    made.inputs.push_back(thread_.Read({use.id.file, use.id.number}));
  }
  return made;
}

std::optional<Derivation> Derivations::OfShuffle() {
  constexpr uint64_t kLanes = kWarpSize - 1;
  const Instruction& in = thread_.instruction();
  const Expr distance = thread_.Read(in.b);
  const Expr limits = thread_.Read(in.c);
  if (in.shuffle != sass::kShuffleButterfly || !distance.IsConstant() || !limits.IsConstant()) {
    return std::nullopt;
  }
  // A lane whose partner lies past the limit, or in a later segment, keeps its own value.
  const uint64_t bits = distance.constant().LowBits() & kLanes;
  const uint64_t last_lane = limits.constant().LowBits() & kLanes;
  const uint64_t segment_bits = limits.constant().LowBits() >> 8 & kLanes;
  if (last_lane != kLanes || (bits & segment_bits) != 0) return std::nullopt;
  return Derivation{Derivation::Kind::kButterfly, bits, {thread_.Read(in.a)}};
}

void Derivations::NoteBarrier() {
  const Instruction& in = thread_.instruction();
  Recorder& recorder = thread_.recorder();
  vote_.reset();
  if (in.barrier_mode != sass::kBarrierReduce || in.barrier_reduction != sass::kBarrierAny ||
      !thread_.guard().Is(1) ||
      sass::MayMeetAtBoth(thread_.context().kernel.code, thread_.index(), thread_.index())) {
    return;
  }
  const Expr votes =
      recorder.paths.ToExpr(recorder.Reach(thread_.state(), thread_.Read(in.predicate_in)));
  vote_ = {votes, thread_.state().clock()[kPhase] + 1};
}

}  // namespace doorbell::verify
