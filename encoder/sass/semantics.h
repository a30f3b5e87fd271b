// The one statement of what each integer instruction means. The simulator runs it on a warp's
// lanes, and the verifier on symbolic expressions.
//
// A Machine has a type Value, an integer with + - * that is exact at least modulo 2^64, and:
//   Read(operand, word)          a value congruent to that 32-bit word; 1 or 0 for a predicate
//   Write(operand, word, value)  keeps the value modulo 2^32, where the guard holds
//   Special(number)              a special register
//   Constant(n), Unsigned(v), Signed(v), ShiftRight(v, bits), Less(a, b), Equal(a, b)
//   Both(p, q), Either(p, q), Logic(truth_table, a, b, c)
#pragma once

#include "encoder/sass/instruction.h"

namespace doorbell::sass {

template <typename Machine>
class Semantics {
 public:
  using Value = typename Machine::Value;

  Semantics(const Instruction& instruction, Machine& machine) : in_(instruction), m_(machine) {}

  // Returns false, having done nothing, if it is not an integer instruction.
  bool Execute() {
    switch (in_.op) {
      case Op::kMov:
        return Result(Word(in_.b));
      case Op::kS2r:
        return Result(m_.Special(in_.number));
      case Op::kUldc:
        if (in_.size == kB64) m_.Write(in_.d, 1, m_.Read(in_.b, 1));
        return Result(Word(in_.b));
      case Op::kImad:
        return Result(Word(in_.a) * Word(in_.b) + Word(in_.c));
      case Op::kImadWide: {
        const Value sum = Extended(in_.a) * Extended(in_.b) + Pair(in_.c);
        m_.Write(in_.d, 1, m_.ShiftRight(sum, 32));
        return Result(sum);
      }
      case Op::kIadd3:
        return AddWithCarry(Word(in_.a), Word(in_.b) + Word(in_.c));
      case Op::kIadd3X:
        return Result(Word(in_.a) + Word(in_.b) + Word(in_.c) + Word(in_.carry_in));
      case Op::kLea:
        return AddWithCarry(ShiftLeft(Word(in_.a)), Word(in_.b));
      case Op::kLeaHiX:
        return Result(m_.ShiftRight(ShiftLeft(Funnel()), 32) + Word(in_.b) + Word(in_.carry_in));
      case Op::kShf:
        return Result(FunnelShift());
      case Op::kLop3:
        return Result(m_.Logic(in_.number, Word(in_.a), Word(in_.b), Word(in_.c)));
      case Op::kIsetp:
      case Op::kIsetpEx:
        m_.Write(in_.predicate_out, 0, Combined(Comparison(), Word(in_.predicate_in)));
        return true;
      default:
        return false;
    }
  }

  // Modulo 2^64.
  Value GlobalAddress() { return Pair(in_.a) + m_.Constant(in_.number); }
  Value SharedAddress() { return m_.Unsigned(Word(in_.a) + m_.Constant(in_.number)); }

 private:
  Value Word(const Operand& operand) { return m_.Read(operand, 0); }
  Value Extended(const Operand& operand) {
    return in_.is_signed != 0 ? m_.Signed(Word(operand)) : m_.Unsigned(Word(operand));
  }
  Value Join(const Value& low, const Value& high) {
    return m_.Unsigned(low) + high * m_.Constant(int64_t{1} << 32);
  }
  Value Pair(const Operand& operand) { return Join(Word(operand), m_.Read(operand, 1)); }
  Value Funnel() { return Join(Word(in_.a), Word(in_.c)); }
  Value ShiftLeft(const Value& value) { return value * m_.Constant(int64_t{1} << in_.number); }
  Value Not(const Value& truth) { return m_.Constant(1) - truth; }

  bool Result(const Value& value) {
    m_.Write(in_.d, 0, value);
    return true;
  }

  bool AddWithCarry(const Value& a, const Value& b) {
    if (in_.predicate_out != kPt) {
      m_.Write(in_.predicate_out, 0, m_.ShiftRight(m_.Unsigned(a) + m_.Unsigned(b), 32));
    }
    return Result(a + b);
  }

  Value FunnelShift() {
    if (in_.right != 0) {
      return m_.ShiftRight(in_.high != 0 ? Extended(in_.c) : Funnel(), in_.number);
    }
    return in_.high != 0 ? m_.ShiftRight(ShiftLeft(Funnel()), 32) : ShiftLeft(Word(in_.a));
  }

  Value Ordered(const Value& a, const Value& b) {
    switch (in_.compare) {
      case kLt:
        return m_.Less(a, b);
      case kEq:
        return m_.Equal(a, b);
      case kLe:
        return Not(m_.Less(b, a));
      case kGt:
        return m_.Less(b, a);
      case kNe:
        return Not(m_.Equal(a, b));
      default:
        return Not(m_.Less(a, b));
    }
  }

  Value Comparison() {
    const Value a = Extended(in_.a);
    const Value b = Extended(in_.b);
    if (in_.op == Op::kIsetp) return Ordered(a, b);
    // Where the high words are equal, the low words' result stands.
    const Value same = m_.Equal(a, b);
    return m_.Either(m_.Both(same, Word(in_.carry_in)), m_.Both(Not(same), Ordered(a, b)));
  }

  Value Combined(const Value& p, const Value& q) {
    if (in_.combine == kAnd) return m_.Both(p, q);
    return in_.combine == kOr ? m_.Either(p, q) : Not(m_.Equal(p, q));
  }

  const Instruction& in_;
  Machine& m_;
};

}  // namespace doorbell::sass
