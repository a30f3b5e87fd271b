// One SASS instruction, as fields. table.h says which of them each opcode has.
#pragma once

#include <cstdint>

namespace doorbell::sass {

inline constexpr int kWordBytes = 16;
inline constexpr int kZeroRegister = 255;
inline constexpr int kZeroUniform = 63;
inline constexpr int kTruePredicate = 7;
inline constexpr int kScoreboards = 6;
inline constexpr uint8_t kNoScoreboard = 7;
// The hardware keeps two registers above the highest that the code touches.
inline constexpr int kReservedRegisters = 2;

// In the order of the table's rows.
enum class Op : uint8_t {
  kMov,
  kS2r,
  kUldc,
  kImad,
  kImadWide,
  kIadd3,
  kIadd3X,
  kLea,
  kLeaHiX,
  kShf,
  kLop3,
  kIsetp,
  kIsetpEx,
  kFfma,
  kF2fp,
  kHadd2F32,
  kI2fp,
  kHmma,
  kLdg,
  kStg,
  kLds,
  kSts,
  kLdsm,
  kBar,
  kBra,
  kExit,
  kNop,
};

struct Operand {
  enum class Kind : uint8_t { kNone, kRegister, kUniform, kPredicate, kImmediate, kConstant };

  Kind kind = Kind::kNone;
  int64_t value = 0;  // A register's number, an immediate, or a byte offset into the bank.
  uint8_t bank = 0;
  bool negated = false;

  // RZ, URZ or PT: fixed when read, discarded when written.
  constexpr bool IsHardwired() const {
    return (kind == Kind::kRegister && value == kZeroRegister) ||
           (kind == Kind::kUniform && value == kZeroUniform) ||
           (kind == Kind::kPredicate && value == kTruePredicate);
  }
  friend bool operator==(const Operand&, const Operand&) = default;
};

constexpr Operand R(int number) { return {Operand::Kind::kRegister, number}; }
constexpr Operand UR(int number) { return {Operand::Kind::kUniform, number}; }
constexpr Operand P(int number) { return {Operand::Kind::kPredicate, number}; }
constexpr Operand Imm(int64_t value) { return {Operand::Kind::kImmediate, value}; }
constexpr Operand Const(int64_t offset, uint8_t bank = 0) {
  return {Operand::Kind::kConstant, offset, bank};
}
constexpr Operand operator!(Operand predicate) {
  predicate.negated = !predicate.negated;
  return predicate;
}
inline constexpr Operand kRz = R(kZeroRegister);
inline constexpr Operand kPt = P(kTruePredicate);

// Values of modifiers, as they are encoded.
enum Size : uint8_t { kU8, kS8, kU16, kS16, kB32, kB64, kB128 };
enum Compare : uint8_t { kLt = 1, kEq, kLe, kGt, kNe, kGe };
enum Combine : uint8_t { kAnd, kOr, kXor };
enum SpecialRegister : uint8_t { kLaneId = 0x00, kTidX = 0x21, kCtaidX = 0x25 };  // Then Y and Z.

constexpr int BytesOf(uint8_t size) { return size < kB32 ? 1 << (size / 2) : 4 << (size - kB32); }

struct Control {
  uint8_t stall = 1;
  bool yields = true;
  uint8_t write_barrier = kNoScoreboard;
  uint8_t read_barrier = kNoScoreboard;
  uint8_t wait_mask = 0;

  friend bool operator==(const Control&, const Control&) = default;
};

struct Instruction {
  Op op = Op::kNop;
  Operand guard = kPt;
  Operand d;
  Operand predicate_out;
  Operand a;
  Operand b;
  Operand c;
  Operand predicate_in;
  Operand carry_in;
  Operand descriptor;
  // An address offset, a branch's distance in bytes from the next instruction, a shift, a truth
  // table, a special register or a barrier number.
  int64_t number = 0;

  uint8_t size = 0;
  uint8_t compare = 0;
  uint8_t combine = 0;
  uint8_t is_signed = 0;
  uint8_t right = 0;
  uint8_t high = 0;  // The high word of a shift, or the high half of a packed pair.
  uint8_t bf16 = 0;
  uint8_t transposed = 0;
  uint8_t log2_matrices = 0;

  Control control;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

}  // namespace doorbell::sass
