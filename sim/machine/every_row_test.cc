// Puts every modelled row of every target through the simulator, and holds what happens to the
// table of effects. An op that nothing handles fails here. So does one that should compute, access
// memory or jump, and whose handler does nothing.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <stdexcept>

#include "base/bytes.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"
#include "encoder/submit/qmd.h"
#include "program/build/manifest.h"
#include "program/target/target.h"
#include "sim/core/code.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/core/memory.h"
#include "sim/exec/memory_ops.h"
#include "sim/exec/registers.h"
#include "sim/machine/warp.h"

namespace doorbell::sim {
namespace {

using namespace sass;

constexpr int kSamplesOfRow = 3;
// It zeroes the registers from which samples take their addresses.
constexpr std::array kPrologue = {"CS2R R0, SRZ", "UMOV UR0, 0x0", "UMOV UR1, 0x0"};
constexpr int kSampleWord = kPrologue.size();
constexpr int kTargetWord = kSampleWord + 3;  // Of every jump.

// Gives `in` a result that is none of its sources, and makes it run in every lane.
void Simplify(Instruction& in, const Encoding& row) {
  in.guard = kPt;
  for (const OperandSpec& spec : row.operands) {
    if (spec.codec == Codec::kBranch || spec.codec == Codec::kDistance) {
      in.distance = (kTargetWord - kSampleWord - 1) * kWordBytes;
    }
    if (spec.member == nullptr) continue;
    Operand& operand = in.*spec.member;
    const bool is_result = RegisterUse{.operand = spec.member}.IsWrite();
    if (spec.unmodelled || (spec.member == &Instruction::predicate_in && spec.optional)) {
      operand = Instruction().*spec.member;
    } else if (operand.IsPredicate()) {
      operand.kind = spec.kind;
      operand.value = !is_result ? 0 : spec.member == &Instruction::predicate_out ? 1 : 2;
    } else if (operand.kind == Operand::Kind::kConstant) {
      operand.value = 0;
      operand.bank = in.op == Op::kLdc ? 1 : 0;  // Only bank 0 is bound.
    } else if (operand.kind != Operand::Kind::kImmediate) {
      operand.value = is_result ? 16 : 0;
    }
    if (spec.uniform != nullptr) in.*spec.uniform = UR(0);
  }
  if (in.is_absolute) {
    in.distance =
        in.op == Op::kCall && in.a.kind != Operand::Kind::kNone ? 0 : kTargetWord * kWordBytes;
  }
  if (in.op == Op::kR2p) in.b = Imm(0b110);
  if (in.op == Op::kBar && in.c.kind == Operand::Kind::kNone) {
    in.barrier_threads = in.barrier_mode == kBarrierArrive ? 64 : 0;
  }
}

// An instruction of `row`, with modifiers chosen at random.
std::optional<Instruction> SampleOf(const Encoding& row, const Target& target,
                                    std::mt19937& random) {
  const Word nop = Encode({}, target);
  const Word plain_control = nop ^ kOpcodeBits.Put(kOpcodeBits.Get(nop));
  for (int tries = 0; tries < 100; ++tries) {
    Word word = row.fixed | plain_control;
    for (const ModifierSpec& modifier : row.modifiers) {
      word |= modifier.bits.Put(modifier.choices[random() % modifier.choices.size()].encoded);
    }
    for (const OperandSpec& spec : row.operands) {
      const std::vector<Choice> parts = ParseChoices(spec.parts);
      word |= spec.part.Put(parts[random() % parts.size()].encoded);
    }
    std::optional<Instruction> in = Decode(word, target);
    if (!in) continue;
    Simplify(*in, row);
    if (IsModelled(*in, target)) return in;
  }
  return std::nullopt;
}

void ForEachSample(const std::function<void(const Instruction&, const Target&)>& visit) {
  std::mt19937 random(1);
  for (const Target* target : kTargets) {
    for (const Encoding& row : EncodingsOf(*target)) {
      for (int sample = 0; row.modelled && sample < kSamplesOfRow; ++sample) {
        const std::optional<Instruction> in = SampleOf(row, *target, random);
        ASSERT_TRUE(in) << row.mnemonic << ' ' << WordToString(row.fixed);
        SCOPED_TRACE(
            fmt::format("{} on {}", Print(*in, kSampleWord * kWordBytes, *target), target->name));
        visit(*in, *target);
      }
    }
  }
}

// A block with no memory but bank 0. After the prologue and `in`, no word is an instruction.
struct BareBlock {
  BareBlock(const Instruction& in, const Target& target) : build(BuildOf(in, target)) {
    state.barriers.resize(target.max_barriers);
  }

  static Build BuildOf(const Instruction& in, const Target& target) {
    Build build;
    build.manifest.target = &target;
    for (const char* text : kPrologue) {
      AppendBytes(build.program, Encode(Parse(text, 0, target), target));
    }
    AppendBytes(build.program, Encode(in, target));
    build.program.resize((kTargetWord + 1) * kWordBytes);
    return build;
  }

  Build build;
  Code code{build};
  submit::Qmd qmd{.geometry = {{1, 1, 1}, {kWarpSize, 1, 1}}, .registers = 32};
  Bytes bank = Bytes(8);
  submit::Banks banks{bank};
  Memory global;
  BlockState state{code,
                   0,
                   {*build.manifest.target, qmd, banks, build.manifest.regions},
                   {global, build.manifest.target->first_shared_byte, 0, 0, nullptr, nullptr}};
};

// What `in` leaves in each register that it writes, if they all held `before`.
std::vector<Register> ResultsOf(const Instruction& in, const Target& target, uint32_t before) {
  BareBlock block(in, target);
  WarpRegisters registers(block.state.view, 0);
  MemoryUnit memory(block.state.spaces);
  registers.Enable(kAllLanes);
  std::vector<Operand> written;
  for (const RegisterUse& use : UsesOf(in)) {
    if (use.IsWrite()) written.emplace_back(use.id.file, use.id.number);
  }
  for (const Operand& result : written) {
    registers.Write(result, 0, WarpRegisters::Constant(before));
  }
  ExecuteGenerally(block.code.slots[kSampleWord], registers, memory);
  std::vector<Register> results;
  for (const Operand& result : written) {
    std::ranges::copy(registers.Read(result, 0).of, results.emplace_back().begin());
  }
  return results;
}

TEST(EveryRow, WritesAllItsResults) {
  ForEachSample([](const Instruction& in, const Target& target) {
    if (!OnlyComputes(in.op) && ClassOf(in.op) != OpClass::kWarp && in.op != Op::kQspc) return;
    const std::vector<Register> results = ResultsOf(in, target, 0);
    EXPECT_FALSE(results.empty());
    EXPECT_TRUE(results == ResultsOf(in, target, 1));
  });
}

TEST(EveryRow, AccessesWaitsAndSteersAsItsEffectsSay) {
  ForEachSample([](const Instruction& in, const Target& target) {
    BareBlock block(in, target);
    Warp warp(block.state, 0, kAllLanes);
    warp.Reset();
    std::string fault;
    try {
      warp.Run();
    } catch (const Fault& caught) {
      fault = caught.what();
    }
    // Where the warp stopped, and why.
    const auto expect = [&](int64_t at, const char* why) {
      EXPECT_EQ(warp.at(), at);
      EXPECT_THAT(fault, testing::ContainsRegex(why));
    };
    const Effects& effects = EffectsOf(in.op);
    if (effects.access) {
      return expect(kSampleWord, "unmapped|outside its stack|not in a bound bank");
    }
    if (WaitsFor(in) == SyncObject::kBlockBarrier) return expect(kSampleWord, "^$");
    if (CallsOutside(in) && in.distance == 0) return expect(kSampleWord, "null pointer");
    switch (effects.steering) {
      case Steering::kNext:
        return expect(kSampleWord + 1, "unknown instruction");
      case Steering::kTarget:
      case Steering::kComputedTarget:
      case Steering::kCall:
      case Steering::kReturn:
        return expect(in.branch_mode == kBranchIfDiverged ? kSampleWord + 1 : kTargetWord,
                      "unknown instruction");
      case Steering::kExit:
        return expect(kSampleWord, "^$");
      case Steering::kTrap:
        return expect(kSampleWord, "traps");
    }
  });
}

TEST(EveryRow, ThatNothingHandlesIsRefused) {
  BareBlock block({}, kSm86);
  block.code.slots[kSampleWord].instruction = {.op = static_cast<Op>(255), .d = R(0)};
  Warp warp(block.state, 0, kAllLanes);
  warp.Reset();
  EXPECT_THROW(warp.Run(), std::logic_error);
}

}  // namespace
}  // namespace doorbell::sim
