// Holds each step to what the general path does, on every kind of SIMD that this CPU has.

#include <random>

#include "base/bytes.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"
#include "encoder/submit/qmd.h"
#include "fixtures/property.h"
#include "program/entry.h"
#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/code.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/core/memory.h"
#include "sim/core/options.h"
#include "sim/core/written.h"
#include "sim/exec/memory_ops.h"
#include "sim/exec/places.h"
#include "sim/exec/registers.h"
#include "sim/exec/spaces.h"
#include "sim/fast/routine.h"
#include "sim/machine/warp.h"
#include "sim/monitor/monitor.h"

namespace doorbell::sim {
namespace {

using namespace sass;
using Kind = Operand::Kind;

// Few, so that operands often coincide.
constexpr int kRegisters = 12;
constexpr uint64_t kBytes = 1024;
// The second buffer lies across a multiple of 2^32.
constexpr std::array<uint64_t, 2> kBases = {0x5'0000'1000, 0x7'0000'0000 - kBytes / 2};

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  uint32_t Bits() { return random_(); }
  uint32_t Below(size_t count) { return random_() % count; }

  // Often at an edge of some type.
  uint32_t Word() {
    constexpr uint32_t kEdges[] = {0,          0,          1,          31,         32,
                                   63,         0x7c00,     0x03ff8400, 0x007fffff, 0x00800000,
                                   0x33000000, 0x387fe000, 0x3f800000, 0x3f801000, 0x3f808000,
                                   0x477ff000, 0x7f7fffff, 0x7f800000, 0x7ff00000, 0x7fffffff};
    const uint32_t bits = random_();
    const uint32_t edge = kEdges[bits / 8 % (sizeof kEdges / 4)] ^ (bits & 0x80000000);
    switch (bits % 8) {
      case 0:
      case 1:
        return edge;
      case 2:
        return edge + bits / 256 % 3 - 1;
      case 3:
        return bits / 8 % 70;
      case 4:
        return (bits & 0x87ffffff) | 0x38000000;
      default:
        return random_();
    }
  }

 private:
  std::mt19937 random_;
};

Instruction RandomInstruction(const Encoding& encoding, const Target& target, Dice& dice) {
  const sass::Word control = Encode({}, target) >> 105 << 105;
  const auto bits = [&] {
    sass::Word word = 0;
    for (int i = 0; i < 4; ++i) word = word << 32 | dice.Bits();
    return word;
  };
  for (int tries = 0; tries < 50; ++tries) {
    // Most fields are plainest at 0.
    sass::Word chosen = bits();
    if (dice.Below(2) == 0) chosen &= bits();
    // Wide operands must be aligned.
    for (const OperandSpec& spec : encoding.operands) {
      if (tries > 0 && spec.kind == Kind::kRegister) chosen &= ~spec.bits.Put(3);
    }
    std::optional<Instruction> in =
        Decode(encoding.fixed | (chosen & encoding.variable) << 23 >> 23 | control, target);
    if (!in || !IsModelled(*in, target)) continue;
    for (const auto member : kOperandMembers) {
      Operand& x = *in.*member;
      if (x.IsHardwired()) continue;
      if (x.kind == Kind::kRegister || x.kind == Kind::kUniform) x.value %= kRegisters;
      if (x.kind == Kind::kRegister && dice.Below(10) == 0) x.value = kZeroRegister;
      if (x.IsPredicate() && dice.Below(3) == 0) x = x.negated ? !kPt : kPt;
      if (x.kind == Kind::kImmediate) x.value = static_cast<int32_t>(dice.Word());
      if (x.kind == Kind::kConstant) x = {x.kind, x.value % 64, 0, x.negated, x.absolute, x.part};
    }
    if (MemoryUseOf(*in)) {
      in->offset = in->shared_offset = 16 * static_cast<int>(dice.Below(3)) - 16;
    }
    if (in->op == Op::kHfma2Mma && dice.Below(2) == 0) {
      std::tie(in->a, in->b) = std::pair(!kRz, kRz);
    }
    return *in;
  }
  return {};
}

bool UsesStack(const Instruction& in) {
  const std::optional<MemoryUse> use = MemoryUseOf(in);
  return use && (use->space == Space::kLocal || use->space == Space::kGeneric);
}

// One warp and its memory, all decided by the seed.
struct Machine {
  Machine(const Instruction& in, const Target& target, const Routine& routine, uint32_t seed)
      : dice(seed), view{target, qmd, banks, regions} {
    for (size_t at = 0; at < bank.size(); at += 4) Store(&bank[at], dice.Word());
    routine.FillRows(view);
    view.BeginBlock({3, 4, 5});
    registers.emplace(view, 32);
    registers->Reset({});
    const bool is_watched = MemoryUseOf(in) && dice.Below(3) != 0;
    if (MemoryUseOf(in)) MapBuffers();
    spaces.emplace(global, target.first_shared_byte, kBytes,
                   UsesStack(in) ? 2 * kWarpSize * kBytes : 0, nullptr,
                   is_watched ? &monitor : nullptr);
    if (MemoryUseOf(in)) WriteMostBytes();
    for (size_t at = 0; at < spaces->local.size(); ++at) spaces->local[at] = at % 251;
    memory.emplace(*spaces);
    FillRegisters(in);
    if (MemoryUseOf(in)) Aim(in);
  }

  void MapBuffers() {
    for (const uint64_t base : kBases) global.Map({base, kBytes});
    monitor.BeginLaunch({{{kBases[0] + 16, kBytes - 32}, false, "t", 0, kBases[0]},
                         {{kBases[1], kBytes}, dice.Below(2) == 0, "x"}},
                        kBytes - 16, {});
  }

  void WriteMostBytes() {
    const uint64_t hole = dice.Below(3 * kBytes) / 16 * 16;
    for (uint64_t at = 0; at < kBytes; at += 16) {
      for (uint8_t* data :
           {global.Find({kBases[0], 1}), global.Find({kBases[1], 1}), spaces->shared.data()}) {
        for (int word = 0; word < 4; ++word) Store(data + at + 4 * word, dice.Bits());
      }
      if (at == hole || at == kBytes - 16) continue;
      monitor.Shared({{at, 16}, Touch::kWrite}, spaces->shared_written);
      if (at != 0) monitor.Global({{kBases[0] + at, 16}, Touch::kWrite});
    }
  }

  uint32_t* Lanes(const Operand& x, int word = 0) {
    return registers->OwnRowAt(x.IsHardwired() ? kDiscarded : RowOffsetOf(x, word))->data();
  }

  void FillRegisters(const Instruction& in) {
    // Masks make finite halves: zeros, subnormals or close exponents.
    constexpr uint32_t kMasks[] = {0xfbfffbff, 0xbfffbfff, 0x87ff87ff, 0x80018001, 0xfb7f7bff, ~0U};
    for (int number = 0; number < kRegisters; ++number) {
      const uint32_t mask = in.op == Op::kHmma ? kMasks[dice.Below(61) / 12] : ~0U;
      uint32_t* lanes = Lanes(R(number));
      for (int lane = 0; lane < kWarpSize; ++lane) lanes[lane] = dice.Word() & mask;
      std::fill_n(Lanes(UR(number)), kWarpSize, dice.Word());
    }
    for (int number = 0; number < kTruePredicate; ++number) {
      registers->SetMask(OutputOf(P(number)), dice.Below(4) == 0 ? ~0U : dice.Bits(), kAllLanes);
      registers->SetMask(OutputOf(UP(number)), -dice.Below(2), kAllLanes);
    }
  }

  // In runs, scattered or all alike, and now and then misaligned or out of bounds.
  void Aim(const Instruction& in) {
    const auto aim = [&](const Operand& index, const Operand& base, bool is_far) {
      const uint32_t bytes = MemoryUseOf(in)->bytes;
      const uint32_t run = 1 << dice.Below(6);
      const uint32_t stride = dice.Below(5) == 0 ? 0 : bytes;
      uint64_t origin = is_far ? kBases[dice.Below(2)] : view.target.first_shared_byte;
      if (UsesStack(in) && (!is_far || dice.Below(2) == 0)) {
        origin = (is_far ? regions.local_window.base : 0) + kStackTop - kBytes;
      }
      const bool has_base = base.kind == Kind::kUniform && !base.IsHardwired();
      const int scale = is_far || index.part == kPlain ? 1 : 2 << index.part;
      for (int word = 0; has_base && word < 2; ++word) {
        std::fill_n(Lanes(base, word), kWarpSize, origin >> 32 * word);
      }
      uint64_t address = 0;
      for (int lane = 0; lane < kWarpSize && index.kind == Kind::kRegister; ++lane) {
        if (lane % run == 0) address = 32 + dice.Below((kBytes - 64) / bytes - run + 1) * bytes;
        const uint64_t slip = dice.Below(200) != 0 ? 0 : 1 << dice.Below(11);
        const uint64_t whole = (has_base ? 0 : origin) + address + lane % run * stride + slip;
        Lanes(index)[lane] = whole / scale;
        if (is_far) Lanes(index, 1)[lane] = whole >> 32;
      }
    };
    const Space space = MemoryUseOf(in)->space;
    if (space != Space::kConstant) {
      aim(in.a, in.base, space == Space::kGlobal || space == Space::kGeneric);
    }
    for (int lane = 0;
         space == Space::kConstant && in.a.kind == Kind::kRegister && lane < kWarpSize; ++lane) {
      Lanes(in.a)[lane] = 8 * dice.Below(3);
    }
    if (in.op == Op::kLdgsts) aim(in.b, in.c, false);
  }

  // Everything that an instruction can change.
  std::vector<uint32_t> State(const Instruction& in) {
    std::vector<uint32_t> state;
    for (const Operand& first : {R(0), UR(0)}) {
      state.insert(state.end(), Lanes(first), Lanes(first) + (kRegisters + 4) * kWarpSize);
    }
    for (uint8_t p = 0; p < kNoPredicate; ++p) state.push_back(registers->Mask(Condition{p}));
    if (!MemoryUseOf(in)) return state;
    for (const Instruction& next :
         {Instruction{.op = Op::kLdgdepbar, .control = {.write_barrier = 0}},
          Instruction{.op = Op::kDepbar}}) {
      memory->Fence(next, 1);
    }
    for (uint8_t* data :
         {global.Find({kBases[0], 1}), global.Find({kBases[1], 1}), spaces->shared.data()}) {
      state.resize(state.size() + kBytes / 4);
      std::memcpy(&state[state.size() - kBytes / 4], data, kBytes);
    }
    state.push_back(std::hash<std::string_view>()(AsText(spaces->local)));
    if (spaces->monitor == nullptr) return state;
    state.push_back(spaces->shared_written.FirstUnwritten(kBytes).value());
    Written& written = *monitor.PlainGrant(kBases[0] + 16, false).second;
    for (uint64_t at = 0; at < kBytes - 16; at += 4) state.push_back(written.Has(at, 15));
    return state;
  }

  Dice dice;
  submit::Qmd qmd{
      .geometry = {{9, 9, 9}, {5, 4, 4}}, .registers = kRegisters + 8, .local_bytes = kBytes};
  Bytes bank = Bytes(80);
  submit::Banks banks{bank};
  Regions regions{.local_window = {0x9'0000'0000, 16 << 20}};
  BlockView view;
  Memory global;
  Monitor monitor;
  std::optional<WarpRegisters> registers;
  std::optional<Spaces> spaces;
  std::optional<MemoryUnit> memory;
};

// Returns whether a step ran it.
bool ExpectAgreement(const Instruction& in, const Target& target, Simd simd, Dice& dice) {
  const Code::Slot slot{in, 0, 0xf};
  const Routine routine({&slot, 1}, simd);
  const Step& step = routine.steps()[0];
  if (step.run == Step().run) return false;
  const uint32_t seed = dice.Bits();
  const uint32_t enabled = dice.Below(2) == 0 ? kAllLanes : dice.Bits() | 0xff0 << dice.Below(20);
  Machine fast(in, target, routine, seed);
  const bool ran = step.run(step, *fast.registers, *fast.memory, enabled | step.also_enabled);
  if (!ran && in.op == Op::kHmma) return false;
  // Where the step declines, the general path must not notice that it tried.
  Machine general(in, target, routine, seed);
  const auto outcome = [&](Machine& machine, bool is_done) -> std::string {
    try {
      machine.registers->Enable(enabled);
      if (!is_done) ExecuteGenerally(slot, *machine.registers, *machine.memory);
      const std::vector<uint32_t> state = machine.State(in);
      return {reinterpret_cast<const char*>(state.data()), 4 * state.size()};
    } catch (const Fault& fault) {
      return fault.what();
    }
  };
  const std::string expected = outcome(general, false);
  if (outcome(fast, ran) != expected) {
    RC_FAIL(fmt::format("{} on {} with SIMD {}: {}", Print(in, 0, target), target.name,
                        static_cast<int>(simd), expected.size() < 200 ? expected : "differs"));
  }
  return ran;
}

TEST(Steps, DoWhatTheGeneralPathDoes) {
  std::map<Op, int> runs;
  EXPECT_TRUE(rc::check([&] {
    Dice dice(
        *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint32_t>())));
    const Target& target = *kTargets[dice.Below(2)];
    std::map<Op, std::vector<const Encoding*>> encodings;
    for (const Encoding& encoding : EncodingsOf(target)) {
      encodings[encoding.op].push_back(&encoding);
    }
    for (const auto& [op, forms] : encodings) {
      for (int again = 0; again < 3; ++again) {
        const Instruction in = RandomInstruction(*forms[dice.Below(forms.size())], target, dice);
        for (const Simd simd : AvailableSimds()) {
          runs[op] += ExpectAgreement(in, target, simd, dice);
        }
      }
    }
  }));
  for (const Op op :
       {Op::kMov,  Op::kLdc,   Op::kIadd3, Op::kLea,  Op::kImad, Op::kImadWide, Op::kShf,
        Op::kLop3, Op::kIsetp, Op::kPlop3, Op::kFadd, Op::kFfma, Op::kFsetp,    Op::kF2fp,
        Op::kHmma, Op::kLdg,   Op::kStg,   Op::kLds,  Op::kSts,  Op::kLdsm,     Op::kLdgsts,
        Op::kShfl, Op::kVote,  Op::kPrmt,  Op::kPopc, Op::kFchk, Op::kDsetp,    Op::kImma,
        Op::kLdl,  Op::kStl,   Op::kLd,    Op::kSt}) {
    EXPECT_GT(runs[op], 5) << static_cast<int>(op);
  }
}

}  // namespace
}  // namespace doorbell::sim
