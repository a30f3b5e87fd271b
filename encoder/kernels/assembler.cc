#include "encoder/kernels/assembler.h"

#include "base/bytes.h"
#include "encoder/sass/scheduler.h"
#include "program/target.h"

namespace doorbell::kernels {
namespace {

using namespace sass;

constexpr Operand kDescriptor = UR(4);
constexpr Operand kCarry = P(6);
constexpr int kAndTable = 0xc0;

}  // namespace

Operand Parameter(uint32_t position) { return Const(kSm86.bank.parameters + position); }

Assembler::Assembler() {
  Mov(R(1), Const(kSm86.bank.stack_pointer));
  Emit({.op = Op::kUldc, .d = kDescriptor, .b = Const(kSm86.bank.descriptor), .size = kB64});
}

void Assembler::Mov(Operand d, Operand value) { Emit({.op = Op::kMov, .d = d, .b = value}); }

void Assembler::Special(Operand d, int special_register) {
  Emit({.op = Op::kS2r, .d = d, .number = special_register});
}

void Assembler::Add(Operand d, Operand a, Operand b) {
  Emit({.op = Op::kIadd3, .d = d, .predicate_out = kPt, .a = a, .b = b, .c = kRz});
}

void Assembler::MulAdd(Operand d, Operand a, Operand b, Operand c) {
  Emit({.op = Op::kImad, .d = d, .a = a, .b = b, .c = c, .is_signed = 1});
}

void Assembler::WideMulAdd(Operand d, Operand a, Operand b, Operand c) {
  Emit({.op = Op::kImadWide, .d = d, .a = a, .b = b, .c = c});
}

void Assembler::ShiftRight(Operand d, Operand a, int bits) {
  Emit({.op = Op::kShf, .d = d, .a = kRz, .c = a, .number = bits, .right = 1, .high = 1});
}

void Assembler::Bits(Operand d, Operand a, int low, int count) {
  if (low > 0) ShiftRight(d, a, low);
  Emit({.op = Op::kLop3,
        .d = d,
        .a = low > 0 ? d : a,
        .b = Imm((1 << count) - 1),
        .c = kRz,
        .number = kAndTable});
}

void Assembler::ElementAddress(Operand d, uint32_t position, Operand index, int size) {
  const int shift = std::countr_zero(static_cast<unsigned>(size));
  const auto high = [](Operand pair) { return Operand{pair.kind, pair.value + 1}; };
  Emit({.op = Op::kLea,
        .d = d,
        .predicate_out = kCarry,
        .a = index,
        .b = Parameter(position),
        .number = shift});
  Emit({.op = Op::kLeaHiX,
        .d = high(d),
        .a = index,
        .b = Parameter(position + 4),
        .c = high(index),
        .carry_in = kCarry,
        .number = shift});
}

void Assembler::CompareUnsigned(Operand out, Operand a, Compare compare, Operand b, Operand also) {
  Emit({.op = Op::kIsetp,
        .predicate_out = out,
        .a = a,
        .b = b,
        .predicate_in = also,
        .compare = compare});
}

void Assembler::CompareSigned(Operand out, Operand a, Compare compare, Operand b, Operand also) {
  CompareUnsigned(out, a, compare, b, also);
  code_.back().is_signed = 1;
}

void Assembler::Load(Operand d, Size size, Operand address, int64_t offset, Operand guard) {
  Emit({.op = Op::kLdg,
        .guard = guard,
        .d = d,
        .a = address,
        .descriptor = kDescriptor,
        .number = offset,
        .size = size});
}

void Assembler::Store(Operand value, Size size, Operand address, int64_t offset, Operand guard) {
  Emit({.op = Op::kStg,
        .guard = guard,
        .a = address,
        .b = value,
        .descriptor = kDescriptor,
        .number = offset,
        .size = size});
}

void Assembler::BranchIf(Operand condition, size_t target) {
  const int64_t distance = static_cast<int64_t>(target) - std::ssize(code_) - 1;
  Emit({.op = Op::kBra, .guard = condition, .number = distance * kWordBytes});
}

void Assembler::Exit(Operand guard) { Emit({.op = Op::kExit, .guard = guard}); }

std::vector<Instruction> Assembler::Finish() const {
  constexpr Control kUnreached{.stall = 0};
  constexpr size_t kPadding = 8;
  std::vector<Instruction> code = SetControlCodes(code_);
  code.push_back({.op = Op::kBra, .number = -kWordBytes, .control = kUnreached});
  code.resize(AlignUp(code.size() + kPadding, kPadding), {.control = kUnreached});
  return code;
}

}  // namespace doorbell::kernels
