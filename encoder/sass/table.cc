#include "encoder/sass/table.h"

#include <algorithm>
#include <array>

namespace doorbell::sass {
namespace {

using I = Instruction;
using enum Codec;
using Kind = Operand::Kind;

constexpr OperandSpec D(Span span = Span::kOne) { return {kRegister, &I::d, {16, 8}, span}; }
constexpr OperandSpec A(Span span = Span::kOne) { return {kRegister, &I::a, {24, 8}, span}; }
constexpr OperandSpec Text(std::string_view text) { return {.codec = kText, .text = text}; }
constexpr OperandSpec Number(int low, int width) { return {kNumber, nullptr, {low, width}}; }
constexpr OperandSpec Descriptor(int low) {
  return {kDescriptor, &I::descriptor, {low, 6}, Span::kTwo};
}
ModifierSpec Suffix(const char* text) { return {nullptr, {}, {text}}; }

constexpr OperandSpec kB{kSource, &I::b};
constexpr OperandSpec kC{kSource, &I::c};
constexpr OperandSpec kRegisterC{kRegister, &I::c, {64, 8}};
constexpr OperandSpec kCarryOut{kCarry, &I::predicate_out, {81, 3}};
constexpr OperandSpec kCarryIn{kNegatablePredicate, &I::carry_in, {87, 4}};
constexpr OperandSpec kTestOut{kPredicate, &I::predicate_out, {81, 3}};
constexpr OperandSpec kTestIn{kNegatablePredicate, &I::predicate_in, {87, 4}};
constexpr OperandSpec kStored{kRegister, &I::b, {32, 8}, Span::kBySize};
constexpr OperandSpec kGlobal{kAddress, &I::a, {24, 8}, Span::kTwo};
constexpr OperandSpec kShared{kAddress, &I::a, {24, 8}};

std::vector<OpcodeSpec> MakeTable() {
  const Form registers{1, Kind::kRegister, Kind::kRegister};
  const Form immediate_c{2, Kind::kRegister, Kind::kImmediate};
  const Form constant_c{3, Kind::kRegister, Kind::kConstant};
  const Form immediate_b{4, Kind::kImmediate, Kind::kRegister};
  const Form constant_b{5, Kind::kConstant, Kind::kRegister};
  const Form uniform_b{6, Kind::kUniform, Kind::kRegister};
  const Form uniform_c{7, Kind::kRegister, Kind::kUniform};
  const std::vector<Form> any_b = {registers, immediate_b, constant_b, uniform_b};
  const std::vector<Form> stored_b = {registers, constant_b, uniform_b};

  const ModifierSpec sign{&I::is_signed, {73, 1}, {".U32", ""}};
  const ModifierSpec size{&I::size, {73, 3}, {".U8", ".S8", ".U16", ".S16", "", ".64", ".128"}};
  const ModifierSpec compare{
      &I::compare, {76, 3}, {nullptr, ".LT", ".EQ", ".LE", ".GT", ".NE", ".GE"}};
  const ModifierSpec combine{&I::combine, {74, 2}, {".AND", ".OR", ".XOR"}};

  // clang-format off
  return {
      {Op::kMov, "MOV", 0x002, 0xf00, Pipe::kAlu, any_b, {}, {D(), kB}},
      {Op::kS2r, "S2R", 0x919, 0, Pipe::kVariable, {}, {},
       {D(), {kSpecialRegister, nullptr, {72, 8}}}},
      {Op::kUldc, "ULDC", 0xab9, 0, Pipe::kUniform, {},
       {{&I::size, {73, 3}, {nullptr, nullptr, nullptr, nullptr, "", ".64"}}},
       {{kUniform, &I::d, {16, 6}, Span::kBySize}, {kConstant, &I::b, {}, Span::kBySize}}},
      {Op::kImad, "IMAD", 0x024, 0x78e0000, Pipe::kFma,
       {registers, immediate_c, constant_c, immediate_b, constant_b, uniform_b, uniform_c},
       {sign}, {D(), A(), kB, kC}},
      {Op::kImadWide, "IMAD.WIDE", 0x025, 0x78e0000, Pipe::kWide,
       {registers, constant_c, immediate_b, constant_b, uniform_b, uniform_c},
       {sign}, {D(Span::kTwo), A(), kB, {kSource, &I::c, {}, Span::kTwo}}},
      {Op::kIadd3, "IADD3", 0x010, 0x7f1e000, Pipe::kAlu, any_b, {}, {D(), kCarryOut, A(), kB, kC}},
      {Op::kIadd3X, "IADD3.X", 0x010, 0x7fe400, Pipe::kAlu, any_b, {},
       {D(), A(), kB, kC, kCarryIn, Text("!PT")}},
      {Op::kLea, "LEA", 0x011, 0x78000ff, Pipe::kAlu, any_b, {},
       {D(), kCarryOut, A(), kB, Number(75, 5)}},
      {Op::kLeaHiX, "LEA.HI.X", 0x011, 0xf0400, Pipe::kAlu, any_b, {},
       {D(), A(), kB, kC, Number(75, 5), kCarryIn}},
      {Op::kShf, "SHF", 0x819, 0x400, Pipe::kAlu, {},
       {{&I::right, {76, 1}, {".L", ".R"}}, {&I::is_signed, {73, 1}, {".U32", ".S32"}, true},
        {&I::high, {80, 1}, {"", ".HI"}}},
       {D(), A(), Number(32, 5), kRegisterC}},
      {Op::kLop3, "LOP3.LUT", 0x012, 0x78e0000, Pipe::kAlu, any_b, {},
       {D(), A(), kB, kC, Number(72, 8), Text("!PT")}},
      {Op::kIsetp, "ISETP", 0x00c, 0x700070, Pipe::kAlu, any_b, {compare, sign, combine},
       {kTestOut, Text("PT"), A(), kB, kTestIn}},
      {Op::kIsetpEx, "ISETP", 0x00c, 0x700100, Pipe::kAlu, any_b,
       {compare, sign, combine, Suffix(".EX")},
       {kTestOut, Text("PT"), A(), kB, kTestIn, {kNegatablePredicate, &I::carry_in, {68, 4}}}},
      {Op::kFfma, "FFMA", 0x023, 0, Pipe::kFma,
       {registers, constant_c, constant_b, uniform_b, uniform_c}, {}, {D(), A(), kB, kC}},
      {Op::kF2fp, "F2FP", 0x03e, 0xff, Pipe::kAlu, stored_b,
       {{&I::bf16, {76, 1}, {"", ".BF16"}}, Suffix(".PACK_AB")}, {D(), A(), kB}},
      {Op::kHadd2F32, "HADD2.F32", 0x230, 0x4100, Pipe::kHalf, {}, {{&I::high, {60, 1}, {"", ""}}},
       {D(), Text("-RZ"), {kHalfRegister, &I::b, {32, 8}}}, 0x20000000ff000000},
      {Op::kI2fp, "I2FP.F32", 0x045, 0x201000, Pipe::kAlu, stored_b,
       {{&I::is_signed, {74, 1}, {".U32", ".S32"}}}, {D(), kB}},
      {Op::kHmma, "HMMA.16816.F32", 0x23c, 0x1800, Pipe::kTensor, {}, {},
       {D(Span::kFour), A(Span::kFour), {kRegister, &I::b, {32, 8}, Span::kTwo},
        {kRegister, &I::c, {64, 8}, Span::kFour}}},
      {Op::kLdg, "LDG.E", 0x981, 0xc1e1100, Pipe::kMemory, {}, {size},
       {D(Span::kBySize), kGlobal, Descriptor(32)}},
      {Op::kStg, "STG.E", 0x986, 0xc101100, Pipe::kMemory, {}, {size},
       {kGlobal, kStored, Descriptor(64)}},
      {Op::kLds, "LDS", 0x984, 0, Pipe::kMemory, {}, {size}, {D(Span::kBySize), kShared}},
      {Op::kSts, "STS", 0x388, 0, Pipe::kMemory, {}, {size}, {kShared, kStored}},
      {Op::kLdsm, "LDSM.16", 0x83b, 0, Pipe::kMemory, {},
       {{&I::transposed, {78, 1}, {".M88", ".MT88"}}, {&I::log2_matrices, {72, 2}, {"", ".2", ".4"}}},
       {D(Span::kByMatrices), kShared}},
      {Op::kBar, "BAR.SYNC.DEFER_BLOCKING", 0xb1d, 0x10000, Pipe::kFlow, {}, {}, {Number(54, 4)}},
      {Op::kBra, "BRA", 0x947, 0x3800000, Pipe::kFlow, {}, {}, {{kBranch, nullptr, {34, 48}}}},
      {Op::kExit, "EXIT", 0x94d, 0x3800000, Pipe::kFlow, {}, {}, {}},
      {Op::kNop, "NOP", 0x918, 0, Pipe::kFlow, {}, {}, {}},
  };
  // clang-format on
}

}  // namespace

std::span<const OpcodeSpec> OpcodeTable() {
  static const std::vector<OpcodeSpec> kTable = MakeTable();
  return kTable;
}

const OpcodeSpec& SpecOf(Op op) { return OpcodeTable()[static_cast<size_t>(op)]; }

int RegistersSpanned(const Instruction& instruction, Span span) {
  if (span == Span::kBySize) return std::max(BytesOf(instruction.size) / 4, 1);
  if (span == Span::kByMatrices) return 1 << instruction.log2_matrices;
  return 1 << static_cast<int>(span);
}

std::string_view SpecialRegisterName(int64_t number) {
  constexpr std::array<std::string_view, 7> kFromTidX = {
      "SR_TID.X", "SR_TID.Y", "SR_TID.Z", "", "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z"};
  if (number == kLaneId) return "SR_LANEID";
  return number >= kTidX && number <= kCtaidX + 2 ? kFromTidX[number - kTidX] : "";
}

}  // namespace doorbell::sass
