#include "sim/fast/routine.h"

#include <algorithm>
#include <set>

#include "encoder/sass/effects.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "sim/core/lanes.h"
#include "sim/core/wait_loops.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;
using Kind = Operand::Kind;

bool IsUniform(const Operand& operand) {
  return operand.kind == Kind::kUniform || operand.kind == Kind::kUniformPredicate;
}

bool DiffersByLane(const Operand& operand) {
  return (operand.kind == Kind::kRegister || operand.kind == Kind::kPredicate) &&
         !operand.IsHardwired();
}

// Several instructions are only moves by another name.
Instruction AsMove(const Instruction& in) {
  Instruction move = in;
  move.op = Op::kMov;
  move.size = sass::kB32;
  const auto is_zero = [](const Operand& x) { return x.kind == Kind::kNone || x.IsHardwired(); };
  if (in.op == Op::kMov || in.op == Op::kS2r) return move;
  if (in.op == Op::kCs2r && in.special_register == sass::kSpecialZero) {
    move.b = sass::kRz;
    move.size = in.size;
    return move;
  }
  if (in.op == Op::kLdc && is_zero(in.a) && in.size >= sass::kB32 && in.size <= sass::kB64 &&
      in.b.value >= 0 && in.b.value % sass::BytesOf(in.size) == 0) {
    move.b = sass::Const(in.b.value, in.b.bank);
    move.size = in.size;
    return move;
  }
  if (in.op == Op::kImad && (is_zero(in.a) || is_zero(in.b)) && !in.c.negated && in.extended == 0) {
    move.b = in.c;
    return move;
  }
  // -0 * 0 + c, where neither half of c is a NaN.
  if (in.op == Op::kHfma2Mma && in.a == !sass::kRz && in.b == sass::kRz &&
      in.c == sass::Imm(in.c.value) && (in.c.value & 0x7fff) <= 0x7c00 &&
      (in.c.value >> 16 & 0x7fff) <= 0x7c00 && in.flush + in.saturates + in.relu == 0) {
    move.b = in.c;
    return move;
  }
  return in;
}

StepFunction Choose(const Instruction& in, Step& step, Simd simd) {
  using Choosers = std::array<StepFunction (*)(const Instruction&, Step&), 4>;
  constexpr Choosers kPortable = {portable::ChooseIntegerStep, portable::ChooseFloatStep,
                                  portable::ChooseMemoryStep, portable::ChooseTensorStep};
  constexpr Choosers kAvx2 = {avx2::ChooseIntegerStep, avx2::ChooseFloatStep,
                              avx2::ChooseMemoryStep, avx2::ChooseTensorStep};
  if (simd == Simd::kNone) return nullptr;
  for (const auto choose : simd == Simd::kAvx2 ? kAvx2 : kPortable) {
    if (const StepFunction function = choose(in, step)) return function;
  }
  return nullptr;
}

}  // namespace

std::vector<Simd> AvailableSimds() {
  std::vector<Simd> all = {Simd::kNone, Simd::kPortable};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    all.push_back(Simd::kAvx2);
  }
#endif
  return all;
}

Routine::Routine(std::span<const Code::Slot> slots, Simd simd) {
  int copy_scoreboards = 0;
  // A warp that waits must know whether an atomic has changed memory, which no step tells it.
  const bool waits = std::ranges::count(slots, WaitRole::kEndlessRepeat, &Code::Slot::wait) > 0;
  for (const Code::Slot& slot : slots) {
    if (!slot.instruction) continue;
    const Op op = slot.instruction->op;
    registers_needed_ = std::max(registers_needed_, slot.registers_needed);
    // A strong store may meet another block's accesses, as an atomic may.
    has_global_atomics_ |= op != Op::kAtoms && op != Op::kLdg && op != Op::kLd &&
                           sass::StrengthOf(*slot.instruction) != sass::Strength::kWeak;
    if (op == Op::kLdgdepbar) copy_scoreboards |= 1 << slot.instruction->control.write_barrier;
  }
  for (const Code::Slot& slot : slots) {
    Step& step = steps_.emplace_back(slot.instruction ? Decode(*slot.instruction, simd) : Step{});
    if (waits && slot.instruction && slot.instruction->op == Op::kAtoms) step.run = Step().run;
    step.slot = &slot;
    step.interrupts = !slot.instruction || sass::TestsConvergence(*slot.instruction) ||
                      (slot.instruction->control.wait_mask & copy_scoreboards) != 0;
  }
  steps_.emplace_back();  // So that nothing runs off the end.
  FindUndefined(slots);
}

Step Routine::Decode(const Instruction& given, Simd simd) {
  const Instruction in = AsMove(given);
  Step step{.guard = ConditionOf(in.guard),
            .in = ConditionOf(in.predicate_in),
            .carry = ConditionOf(in.carry_in),
            .carry2 = ConditionOf(in.carry_in2),
            .out = OutputOf(in.predicate_out),
            .out2 = OutputOf(in.predicate_out2),
            .instruction = &given};
  const std::optional<RowOffset> special = PlaceOfSpecial(in.special_register);
  if (given.op == Op::kS2r && !special) return step;
  if (step.out == step.out2 && step.out != kNoPredicate) return step;
  // A uniform register is held in every lane, so all lanes must compute the same.
  if (IsUniform(in.d) || IsUniform(in.predicate_out) || IsUniform(in.predicate_out2)) {
    const auto differs = [&](Operand Instruction::*member) {
      return member != &Instruction::guard && DiffersByLane(in.*member);
    };
    if (std::ranges::any_of(sass::kOperandMembers, differs)) return step;
    if (given.op == Op::kS2r && *special >= 0) return step;
    step.also_enabled = kAllLanes;
  }
  const StepFunction function = Choose(in, step, simd);
  if (function == nullptr) return step;
  step.run = function;
  const bool takes_doubles =
      in.op == Op::kDadd || in.op == Op::kDmul || in.op == Op::kDfma || in.op == Op::kDsetp;
  const auto source = [&](Operand Instruction::*member) {
    const bool is_pair = in.op == Op::kMov && in.size == sass::kB64;
    return Source(in.*member, is_pair ? 2 : sass::WordsOf(in, member), takes_doubles);
  };
  step.d = in.d.kind == Kind::kNone || in.d.IsHardwired() ? kDiscarded : RowOffsetOf(in.d);
  step.a = source(&Instruction::a);
  step.b = given.op == Op::kS2r ? *special : source(&Instruction::b);
  step.c = source(&Instruction::c);
  step.base = Source(in.base, 2);
  step.descriptor = Source(in.descriptor, 2);
  return step;
}

// An f64 immediate is its high word.
RowOffset Routine::Source(const Operand& operand, int words, bool is_high_word) {
  if (operand.kind == Kind::kNone || operand.IsHardwired() || operand.IsPredicate()) return kZeros;
  if (operand.kind < Kind::kImmediate) return RowOffsetOf(operand);
  const auto [found, is_new] =
      scalar_places_.try_emplace({operand.kind, operand.bank, operand.value, words, is_high_word});
  for (int word = words - 1; is_new && word >= 0; --word) {
    scalars_.push_back(operand.kind == Kind::kConstant
                           ? sass::Const(operand.value + 4 * word, operand.bank)
                           : sass::Imm(is_high_word && word == 0 ? 0 : operand.value));
    found->second = kBlockIds - static_cast<RowOffset>(scalars_.size()) * kRowBytes;
  }
  return found->second;
}

// Up to the first branch, every lane that is still there has made every unguarded write.
void Routine::FindUndefined(std::span<const Code::Slot> slots) {
  std::set<RowOffset> defined;
  std::set<RowOffset> undefined;
  bool is_straight = true;
  for (const Code::Slot& slot : slots) {
    if (!slot.instruction) continue;
    const Instruction& in = *slot.instruction;
    is_straight = is_straight && (!sass::Jumps(in.op) || in.op == Op::kExit);
    const std::vector<sass::RegisterUse> uses = sass::UsesOf(in);
    for (const bool writes : {false, true}) {
      for (const sass::RegisterUse& use : uses) {
        const Operand operand{use.id.file, use.id.number};
        if (use.IsWrite() != writes || operand.IsPredicate()) continue;
        if (!writes && !defined.contains(RowOffsetOf(operand))) {
          undefined.insert(RowOffsetOf(operand));
        }
        if (writes && is_straight && in.guard == sass::kPt) defined.insert(RowOffsetOf(operand));
      }
    }
  }
  undefined_.assign(undefined.begin(), undefined.end());
}

bool Routine::Fits(const submit::Qmd& qmd, const submit::Banks& banks) const {
  return registers_needed_ <= qmd.registers && std::ranges::all_of(scalars_, [&](const Operand& x) {
           return x.kind != Kind::kConstant || (x.bank < banks.size() && x.value >= 0 &&
                                                x.value + 4 <= std::ssize(banks[x.bank]));
         });
}

void Routine::FillRows(BlockView& block) const {
  block.rows.assign(scalars_.size() - kBlockIds / kRowBytes, {});
  for (size_t i = 0; i < scalars_.size(); ++i) {
    block.rows[scalars_.size() - 1 - i].fill(block.Scalar(scalars_[i], 0));
  }
}

const Routine* Routines::At(uint64_t address) {
  if (const auto found = routines_.find(address); found != routines_.end()) return &found->second;
  const Manifest& manifest = code_.build.manifest;
  const auto kernel =
      std::ranges::find(manifest.kernels, address, [](auto& one) { return one.code.base; });
  const Region program{manifest.regions.program.base, code_.slots.size() * sass::kWordBytes};
  if (kernel == manifest.kernels.end() || !program.Contains(kernel->code)) return nullptr;
  const auto slots = std::span(code_.slots)
                         .subspan((address - program.base) / sass::kWordBytes,
                                  kernel->code.bytes / sass::kWordBytes);
  return &routines_.try_emplace(address, slots, simd_).first->second;
}

}  // namespace doorbell::sim
