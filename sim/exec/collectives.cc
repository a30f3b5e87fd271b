// Fragments are laid out as the PTX ISA has them for mma: lane 4g + t holds parts of row g of A,
// of column g of B, and columns 2t and 2t + 1 of row g of the result.
#include "sim/exec/collectives.h"

#include <cmath>

#include "base/element_type.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/exec/float_source.h"
#include "sim/numerics/hmma.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;

void Shuffle(const Instruction& in, WarpRegisters& registers) {
  const Register values = registers.Get(in.a);
  const Register distances = registers.Get(in.b);
  const Register limits = registers.Get(in.c);
  Register result{};
  const uint32_t in_range = LanesWhere(registers.enabled(), [&](int lane) {
    const auto distance = static_cast<int>(distances[lane] % kWarpSize);
    const auto segment = static_cast<int>(limits[lane] >> 8) % kWarpSize;
    const int limit = (lane & segment) | (static_cast<int>(limits[lane] % kWarpSize) & ~segment);
    const int source = std::array{(lane & segment) | (distance & ~segment), lane - distance,
                                  lane + distance, lane ^ distance}[in.shuffle];
    const bool fits = in.shuffle == sass::kShuffleUp ? source >= limit : source <= limit;
    const int from = fits ? source : lane;
    if (registers.block().checks_barriers && !HasLane(registers.enabled(), from)) {
      throw Fault(
          FaultKind::kBarrier,
          fmt::format("lane {} reads from lane {}, which is not there (barrier)", lane, from));
    }
    result[lane] = HasLane(registers.enabled(), from) ? values[from] : kUndefinedWord;
    return fits;
  });
  registers.Set(in.d, 0, result);
  registers.SetMask(in.predicate_out, in_range);
}

void SetAll(const Instruction& in, WarpRegisters& registers, uint32_t word, bool truth) {
  registers.Write(in.d, 0, WarpRegisters::Constant(word));
  registers.SetMask(in.predicate_out, truth ? kAllLanes : 0);
}

void Vote(const Instruction& in, WarpRegisters& registers) {
  const uint32_t ballot = registers.Mask(in.predicate_in) & registers.enabled();
  const bool all = ballot == registers.enabled();
  SetAll(in, registers, ballot, std::array{all, ballot != 0, all || ballot == 0}[in.vote]);
}

void Match(const Instruction& in, WarpRegisters& registers) {
  const Lanes values = registers.GetWide(in.a, sass::WordsOf(in, &Instruction::a));
  const uint32_t lanes = registers.enabled();
  const Lanes peers = EachEnabled(registers, [&](int lane) {
    return LanesWhere(lanes, [&](int other) { return values.of[other] == values.of[lane]; });
  });
  if (in.matches_any) return registers.Write(in.d, 0, peers);
  const bool all = peers.of[std::countr_zero(lanes)] == lanes;
  SetAll(in, registers, all ? lanes : 0, all);
}

void Reduce(const Instruction& in, WarpRegisters& registers) {
  const Lanes words = registers.Read(in.a, 0);
  const Lanes values = in.is_signed != 0 ? WarpRegisters::Signed(words) : words;
  const uint32_t lanes = registers.enabled();
  int64_t x = values.SignedAt(std::countr_zero(lanes));
  ForEachLane(lanes & (lanes - 1), [&](int lane) {
    const int64_t y = values.SignedAt(lane);
    x = std::array{x & y, x | y, x ^ y, x + y, std::min(x, y), std::max(x, y)}[in.redux];
  });
  registers.Write(in.d, 0, WarpRegisters::Constant(x));
}

void Transpose(const Instruction& in, WarpRegisters& registers) {
  const Register from = registers.Get(in.a);
  const auto element = [&](int row, int column) {
    return from[4 * row + column / 2] >> column % 2 * 16 & 0xffff;
  };
  registers.Write(in.d, 0, Lanes::Each([&](int lane) {
                    return element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4)
                                                                 << 16;
                  }));
}

template <size_t N>
std::array<Register, N> GetGroup(const Instruction& in, const WarpRegisters& registers,
                                 sass::Operand Instruction::*member) {
  std::array<Register, N> group{};
  for (int word = 0; word < std::min<int>(N, sass::WordsOf(in, member)); ++word) {
    group[word] = registers.Get(in.*member, word);
  }
  return group;
}

// Any shape and type but f64, an element at a time.
class MatrixProduct {
 public:
  MatrixProduct(const Instruction& in, const WarpRegisters& registers)
      : in_(in),
        target_(registers.block().target),
        bits_(in.op == Op::kImma          ? 8
              : in.from == sass::kMmaTf32 ? 32
                                          : 16),
        row_groups_(in.op == Op::kImma ? in.mma_m / 8 : 2),
        a_(GetGroup<4>(in, registers, &Instruction::a)),
        b_(GetGroup<2>(in, registers, &Instruction::b)),
        c_(GetGroup<4>(in, registers, &Instruction::c)) {}

  uint32_t Word(int word, int lane) const {
    const auto element = [&](int index, uint32_t sum) {
      return Element(lane / 4 + index / 2 * 8, lane % 4 * 2 + index % 2, sum);
    };
    const uint32_t sums = c_[word][lane];
    if (in_.to != sass::kF16) return element(word, sums);
    return element(2 * word, sums & 0xffff) | element(2 * word + 1, sums >> 16) << 16;
  }

 private:
  uint32_t Pick(const Register* words, int stride, int group, int k) const {
    const int per_word = 32 / bits_;
    const uint64_t word = words[k / per_word / 4 * stride][4 * group + k / per_word % 4];
    return word >> k % per_word * bits_ & ((uint64_t{1} << bits_) - 1);
  }

  uint32_t Element(int row, int column, uint32_t sum) const {
    std::array<uint32_t, 32> a{};
    std::array<uint32_t, 32> b{};
    for (int k = 0; k < in_.mma_k; ++k) {
      a[k] = Pick(&a_[row / 8], row_groups_, row % 8, k);
      b[k] = Pick(b_.data(), 1, column, k);
    }
    if (in_.op == Op::kHmma) {
      return TensorDot(target_, {in_.from, in_.to}, std::span(a).first(in_.mma_k), b, sum);
    }
    const auto value = [](uint32_t byte, bool is_signed) {
      return is_signed ? int64_t{static_cast<int8_t>(byte)} : byte;
    };
    int64_t total = static_cast<int32_t>(sum);
    for (int k = 0; k < in_.mma_k; ++k) {
      total += value(a[k], in_.is_signed) * value(b[k], in_.b_is_signed);
    }
    return in_.saturates != 0 ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
  }

  const Instruction& in_;
  const Target& target_;
  int bits_;
  int row_groups_;
  std::array<Register, 4> a_;
  std::array<Register, 2> b_;
  std::array<Register, 4> c_;
};

void Multiply(const Instruction& in, WarpRegisters& registers) {
  const MatrixProduct product(in, registers);
  for (int word = 0; word < sass::WordsOf(in, &Instruction::d); ++word) {
    registers.Write(in.d, word, Lanes::Each([&](int lane) { return product.Word(word, lane); }));
  }
}

// 8 x 8 x 4, as a chain of FMAs.
void MultiplyDoubles(const Instruction& in, WarpRegisters& registers) {
  const auto second = [](sass::Operand pair) {
    if (!pair.IsHardwired()) pair.value += 2;
    return pair;
  };
  const FloatSource a(registers, in.a, ElementType::kF64);
  const FloatSource b(registers, in.b, ElementType::kF64);
  for (const int odd : {0, 1}) {
    const FloatSource c(registers, odd != 0 ? second(in.c) : in.c, ElementType::kF64);
    registers.SetWide(odd != 0 ? second(in.d) : in.d, 2, Lanes::Each([&](int lane) {
                        double sum = c[lane];
                        for (int k = 0; k < 4; ++k) {
                          sum = std::fma(a[lane / 4 * 4 + k], b[(lane % 4 * 2 + odd) * 4 + k], sum);
                        }
                        return std::bit_cast<uint64_t>(sum);
                      }));
  }
}

}  // namespace

void ExecuteCollective(const Instruction& in, WarpRegisters& registers) {
  using sass::WarpOp;
  if (sass::EffectsOf(in.op).lanes == sass::LanesNeeded::kWholeWarp) registers.NeedWholeWarp();
  switch (sass::As<WarpOp>(in.op)) {
    case WarpOp::kShfl:
      return Shuffle(in, registers);
    case WarpOp::kVote:
      return Vote(in, registers);
    case WarpOp::kMatch:
      return Match(in, registers);
    case WarpOp::kRedux:
      return Reduce(in, registers);
    case WarpOp::kMovm:
      return Transpose(in, registers);
    case WarpOp::kHmma:
    case WarpOp::kImma:
      return Multiply(in, registers);
    case WarpOp::kDmma:
      return MultiplyDoubles(in, registers);
  }
  sass::ThrowUnhandled(in.op);
}

}  // namespace doorbell::sim
