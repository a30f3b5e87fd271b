#include "sim/execute.h"

#include <cmath>

#include "base/floats.h"
#include "encoder/sass/semantics.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;
using Semantics = sass::Semantics<WarpRegisters>;

template <typename Visit>
void ForEachLane(uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

template <size_t N>
std::array<Register, N> GetGroup(const WarpRegisters& registers, const sass::Operand& first) {
  std::array<Register, N> group;
  for (size_t word = 0; word < N; ++word) {
    group[word] = registers.Get(first, static_cast<int>(word));
  }
  return group;
}

void SetGroup(WarpRegisters& registers, const sass::Operand& first,
              const std::array<Register, 4>& group, int words) {
  for (int word = 0; word < words; ++word) registers.Set(first, word, group[word]);
}

void NeedWholeWarp(const WarpRegisters& registers) {
  if (registers.enabled() != kAllLanes) {
    throw Fault(
        fmt::format("it needs all 32 lanes, but only {:#010x} reach it", registers.enabled()));
  }
}

// Where each lane's `bytes` bytes are.
std::array<uint8_t*, kWarpSize> Resolve(const Instruction& in, WarpRegisters& registers,
                                        const Spaces& spaces, uint32_t lanes, uint64_t bytes) {
  const bool is_global = in.op == Op::kLdg || in.op == Op::kStg;
  const bool writes = in.op == Op::kStg || in.op == Op::kSts;
  if (is_global && (registers.Scalar(in.descriptor, 0) | registers.Scalar(in.descriptor, 1)) != 0) {
    throw Fault("the memory descriptor is not 0, the only one that is modelled");
  }
  Semantics semantics(in, registers);
  const Lanes addresses = is_global ? semantics.GlobalAddress() : semantics.SharedAddress();
  std::array<uint8_t*, kWarpSize> pointers{};
  ForEachLane(lanes, [&](int lane) {
    const Region region{addresses.of[lane], bytes};
    if (is_global) {
      pointers[lane] = spaces.global.Find(region);
    } else if (region.end() <= spaces.shared.size()) {
      pointers[lane] = &spaces.shared[region.base];
    }
    if (pointers[lane] == nullptr || (region.base & (bytes - 1)) != 0) {
      throw Fault(fmt::format("lane {} {} {} bytes at {} address {:#x}, which is {}", lane,
                              writes ? "writes" : "reads", bytes, is_global ? "global" : "shared",
                              region.base, pointers[lane] == nullptr ? "unmapped" : "misaligned"));
    }
    if (is_global && spaces.conflicts != nullptr) spaces.conflicts->Touch(region, writes);
  });
  return pointers;
}

uint32_t LoadWord(const uint8_t* from, uint8_t size) {
  switch (size) {
    case sass::kU8:
      return *from;
    case sass::kS8:
      return static_cast<uint32_t>(int32_t{Load<int8_t>(from)});
    case sass::kU16:
      return Load<uint16_t>(from);
    case sass::kS16:
      return Load<int16_t>(from);
    default:
      return Load<uint32_t>(from);
  }
}

void ExecuteLoad(const Instruction& in, WarpRegisters& registers, const Spaces& spaces) {
  const int bytes = sass::BytesOf(in.size);
  const auto from = Resolve(in, registers, spaces, registers.enabled(), bytes);
  for (int word = 0; 4 * word < bytes; ++word) {
    Register loaded{};
    ForEachLane(registers.enabled(),
                [&](int lane) { loaded[lane] = LoadWord(from[lane] + size_t{4} * word, in.size); });
    registers.Set(in.d, word, loaded);
  }
}

void ExecuteStore(const Instruction& in, WarpRegisters& registers, const Spaces& spaces) {
  const int bytes = sass::BytesOf(in.size);
  const auto to = Resolve(in, registers, spaces, registers.enabled(), bytes);
  for (int word = 0; 4 * word < bytes; ++word) {
    const Register stored = registers.Get(in.b, word);
    ForEachLane(registers.enabled(), [&](int lane) {
      if (bytes >= 4) return Store(to[lane] + size_t{4} * word, stored[lane]);
      std::memcpy(to[lane], &stored[lane], bytes);
    });
  }
}

// Lane 8j + r names row r of matrix j.
void ExecuteLdsm(const Instruction& in, WarpRegisters& registers, const Spaces& spaces) {
  NeedWholeWarp(registers);
  const int matrices = 1 << in.log2_matrices;
  const auto rows = Resolve(in, registers, spaces, kAllLanes >> (kWarpSize - 8 * matrices), 16);
  std::array<Register, 4> loaded;
  for (int matrix = 0; matrix < matrices; ++matrix) {
    const uint8_t* const* row = &rows[size_t{8} * matrix];
    for (size_t group = 0; group < 8; ++group) {
      if (in.transposed == 0) {
        std::memcpy(&loaded[matrix][4 * group], row[group], 16);
        continue;
      }
      for (size_t t = 0; t < 4; ++t) {
        loaded[matrix][4 * group + t] = Load<uint16_t>(row[2 * t] + 2 * group) |
                                        uint32_t{Load<uint16_t>(row[2 * t + 1] + 2 * group)} << 16;
      }
    }
  }
  SetGroup(registers, in.d, loaded, matrices);
}

uint32_t FloatResult(const Instruction& in, uint32_t a, uint32_t b, uint32_t c) {
  const auto as_float = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  const auto as_f32 = [](double value) { return EncodeFloat(value, ElementType::kF32); };
  switch (in.op) {
    case Op::kFfma:
      return as_f32(std::fma(as_float(a), as_float(b), as_float(c)));
    case Op::kHadd2F32:  // Adding -0 changes nothing.
      return as_f32(DecodeFloat(in.high != 0 ? b >> 16 : b & 0xffff, ElementType::kF16));
    case Op::kI2fp:
      return as_f32(in.is_signed != 0 ? int64_t{static_cast<int32_t>(b)} * 1.0 : b);
    case Op::kF2fp: {
      const ElementType half = in.bf16 != 0 ? ElementType::kBF16 : ElementType::kF16;
      return EncodeFloat(as_float(a), half) << 16 | EncodeFloat(as_float(b), half);
    }
    default:
      throw Fault("it is not modelled");
  }
}

void ExecuteFloat(const Instruction& in, WarpRegisters& registers) {
  const auto get = [&](const sass::Operand& operand) {
    return operand.kind == sass::Operand::Kind::kNone ? Register{} : registers.Get(operand);
  };
  const Register a = get(in.a);
  const Register b = get(in.b);
  const Register c = get(in.c);
  Register result{};
  ForEachLane(registers.enabled(),
              [&](int lane) { result[lane] = FloatResult(in, a[lane], b[lane], c[lane]); });
  registers.Set(in.d, 0, result);
}

}  // namespace

void Execute(const Instruction& instruction, WarpRegisters& registers, const Spaces& spaces) {
  switch (instruction.op) {
    case Op::kNop:
      return;
    case Op::kLdg:
    case Op::kLds:
      return ExecuteLoad(instruction, registers, spaces);
    case Op::kStg:
    case Op::kSts:
      return ExecuteStore(instruction, registers, spaces);
    case Op::kLdsm:
      return ExecuteLdsm(instruction, registers, spaces);
    case Op::kHmma:
      NeedWholeWarp(registers);
      return SetGroup(
          registers, instruction.d,
          Hmma(GetGroup<4>(registers, instruction.a), GetGroup<2>(registers, instruction.b),
               GetGroup<4>(registers, instruction.c)),
          4);
    default:
      if (!Semantics(instruction, registers).Execute()) ExecuteFloat(instruction, registers);
  }
}

}  // namespace doorbell::sim
