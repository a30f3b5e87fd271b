// The one statement of what each integer instruction means. The simulator runs it on a warp's
// lanes, and the verifier on symbolic expressions.
//
// A Machine has a type Value, an integer with + - * that is exact at least modulo 2^64, and:
//   Read(operand, word)          a value congruent to that 32-bit word, whatever the operand's
//                                negation; 1 or 0 for a predicate, with its negation
//   Write(operand, word, value)  keeps the value modulo 2^32, where the guard holds
//   Special(number)              a special register
//   Constant(n), Low(v, bits), Signed(v), Less(a, b), Equal(a, b)
//   ShiftLeft(v, n), ShiftRight(v, n)   for n from 0 to 63; the second rounds down
//   Both(p, q), Either(p, q), Select(p, a, b), Logic(truth_table, a, b, c)
//   CountOnes(v), BitWidth(v), Reverse(v)   of a value from 0 to 2^32 - 1
//
// For example, IADD3 R0, R1, -R2, RZ calls Write(R0, 0, Read(R1, 0) - Read(R2, 0) + Read(RZ, 0)).
#pragma once

#include <array>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::sass {

template <typename Machine>
class Semantics {
 public:
  using Value = typename Machine::Value;

  Semantics(const Instruction& instruction, Machine& machine) : in_(instruction), m_(machine) {}

  // For an instruction of OpClass::kInteger. Every source is read before any result is written.
  void Execute() {
    switch (As<IntegerOp>(in_.op)) {
      case IntegerOp::kMov:
        return Result(Word(in_.b));
      case IntegerOp::kSel:
        return Result(m_.Select(Word(in_.predicate_in), Word(in_.a), Word(in_.b)));
      case IntegerOp::kPrmt:
        return Result(Permuted());
      case IntegerOp::kP2r:
        return Result(PackedPredicates());
      case IntegerOp::kR2p:
        return UnpackPredicates();
      case IntegerOp::kCs2r:
        if (in_.size == kB64) {
          m_.Write(
              in_.d, 1,
              m_.Special(in_.special_register + (in_.special_register == kSpecialZero ? 0 : 1)));
        }
        [[fallthrough]];
      case IntegerOp::kS2r:
        return Result(m_.Special(in_.special_register));
      case IntegerOp::kR2ur:
        return Result(Word(in_.a));
      case IntegerOp::kIadd3:
        return Sum();
      case IntegerOp::kViadd:
        if (in_.packed == 0) return Sum();
        return Result(EachPart([&](int low) { return PartSum(low); }));
      case IntegerOp::kLea:
        return ScaledSum();
      case IntegerOp::kImad:
        return Result(Word(in_.a) * Word(in_.b) + Addend(in_.c) + CarryIn());
      case IntegerOp::kImadWide:
      case IntegerOp::kImadHi:
        return WideProduct();
      case IntegerOp::kIdp:
        return Result(DotProduct());
      case IntegerOp::kIabs:
        return Result(Distance(m_.Signed(Word(in_.b)), K(0)));
      case IntegerOp::kImnmx:
        return ExtremeOfTwo();
      case IntegerOp::kImnmx3:
        return Result(EachPart([&](int low) {
          return Rectified(Extreme(Extreme(Part(in_.a, low), Part(in_.b, low)), Part(in_.c, low)));
        }));
      case IntegerOp::kViaddmnmx:
        return Result(
            EachPart([&](int low) { return Rectified(Extreme(PartSum(low), Part(in_.c, low))); }));
      case IntegerOp::kVabsdiff:
        return Result(Distance(Extended(in_.a), Extended(in_.b)) + Word(in_.c));
      case IntegerOp::kVabsdiff4:
        return Result(ByteDistances());
      case IntegerOp::kI2i:
        return Result(Saturated(in_.b));
      case IntegerOp::kI2ip:
        return Result(PackedSaturated());
      case IntegerOp::kShf:
        return Result(FunnelShift());
      case IntegerOp::kLop3:
        return Logic();
      case IntegerOp::kBmsk:
        return Result(m_.ShiftLeft(m_.ShiftLeft(K(1), Count(in_.b, 32)) - K(1), Count(in_.a, 32)));
      case IntegerOp::kSgxt:
        return Result(SignExtended());
      case IntegerOp::kFlo:
        return Result(LeadingOne());
      case IntegerOp::kPopc:
        return Result(m_.CountOnes(Inverted(in_.b)));
      case IntegerOp::kBrev:
        return Result(m_.Reverse(Unsigned(Word(in_.b))));
      case IntegerOp::kIsetp: {
        const Value holds = Comparison();
        const Value also = Word(in_.predicate_in);
        if (in_.predicate_out2 != kPt) m_.Write(in_.predicate_out2, 0, Combined(Not(holds), also));
        m_.Write(in_.predicate_out, 0, Combined(holds, also));
        return;
      }
      case IntegerOp::kPlop3:
        return PredicateLogic({Word(in_.a), Word(in_.b), Word(in_.c)});
      case IntegerOp::kPlop3Signs:
        return PredicateLogic({IsNegative(in_.a), IsNegative(in_.b), IsNegative(in_.c)});
    }
    ThrowUnhandled(in_.op);
  }

  // A global or generic address, modulo 2^64.
  Value FarAddress() {
    const bool has_base = in_.base.kind != Operand::Kind::kNone;
    const Value first = has_base && in_.a.part != kPair ? Unsigned(Word(in_.a)) : Pair(in_.a);
    return has_base ? first + Pair(in_.base) + K(in_.offset) : first + K(in_.offset);
  }
  // A shared, local or constant address.
  Value NearAddress() {
    if (in_.op == Op::kLdgsts) {
      return Unsigned(Word(in_.b) + Optional(in_.c) + K(in_.shared_offset));
    }
    if (in_.op == Op::kLdc) return Unsigned(Optional(in_.a) + K(in_.b.value));
    const int scale = in_.a.part == kPlain ? 1 : 2 << in_.a.part;
    return Unsigned(Word(in_.a) * K(scale) + Optional(in_.base) + K(in_.offset));
  }

  // Bits `low` and up of `value`, as a number of so many `bits`.
  Value Field(const Value& value, int low, int bits, bool is_signed = false) {
    const Value shifted = Right(value, low);
    if (!is_signed) return m_.Low(shifted, bits);
    const Value half = K(int64_t{1} << (bits - 1));
    return bits == 32 ? m_.Signed(shifted) : m_.Low(shifted + half, bits) - half;
  }

 private:
  static constexpr int64_t kWordValues = int64_t{1} << 32;

  Value K(int64_t number) { return m_.Constant(number); }
  Value Word(const Operand& operand) { return m_.Read(operand, 0); }
  Value Optional(const Operand& operand) {
    return operand.kind == Operand::Kind::kNone ? K(0) : Word(operand);
  }
  Value Unsigned(const Value& value) { return m_.Low(value, 32); }
  Value Extended(const Operand& operand) { return Field(Word(operand), 0, 32, in_.is_signed); }
  Value Left(const Value& value, int64_t bits) { return value * K(int64_t{1} << bits); }
  Value Right(const Value& value, int64_t bits) {
    return bits == 0 ? value : m_.ShiftRight(value, K(bits));
  }
  Value Join(const Value& low, const Value& high) { return Unsigned(low) + high * K(kWordValues); }
  Value Pair(const Operand& operand) { return Join(Word(operand), m_.Read(operand, 1)); }
  Value Not(const Value& truth) { return K(1) - truth; }
  Value IsNegative(const Operand& operand) { return m_.Less(m_.Signed(Word(operand)), K(0)); }
  Value Least(const Value& a, const Value& b) { return m_.Select(m_.Less(a, b), a, b); }
  Value Most(const Value& a, const Value& b) { return m_.Select(m_.Less(a, b), b, a); }
  Value Distance(const Value& a, const Value& b) { return m_.Select(m_.Less(a, b), b - a, a - b); }
  Value Inverted(const Operand& operand) {
    return operand.negated ? K(kWordValues - 1) - Unsigned(Word(operand)) : Unsigned(Word(operand));
  }

  void Result(const Value& value) { m_.Write(in_.d, 0, value); }

  // `value`, or its negation. An instruction that takes a carry in only inverts the bits, which
  // gives 1 less.
  Value Signs(const Value& value, bool negated) {
    return negated ? K(-in_.extended) - value : value;
  }
  // As Signs, but as an unsigned word, so that the carry out of a sum of these is right.
  Value Carrying(const Value& value, bool negated) {
    return negated ? K(kWordValues - in_.extended) - Unsigned(value) : Unsigned(value);
  }
  Value Addend(const Operand& operand) { return Signs(Optional(operand), operand.negated); }
  Value CarryIn() { return in_.extended != 0 ? Word(in_.carry_in) + Word(in_.carry_in2) : K(0); }

  void Sum() {
    const Value sum = Addend(in_.a) + Addend(in_.b) + Addend(in_.c) + CarryIn();
    if (in_.predicate_out != kPt) {
      Value total = CarryIn();
      for (const Operand& x : {in_.a, in_.b, in_.c}) total = total + Carrying(Word(x), x.negated);
      // Three addends may carry twice.
      const Value twice = Right(total, 33);
      m_.Write(in_.predicate_out, 0, Right(total, 32) - twice);
      m_.Write(in_.predicate_out2, 0, twice);
    }
    return Result(sum);
  }

  void ScaledSum() {
    const Value scaled = in_.high == 0 ? Left(Word(in_.a), in_.shift)
                         : in_.is_signed != 0
                             ? Right(Left(Extended(in_.a), in_.shift), 32)
                             : Right(Left(Join(Word(in_.a), Word(in_.c)), in_.shift), 32);
    const Value sum = Signs(scaled, in_.a.negated) + Addend(in_.b) + CarryIn();
    if (in_.predicate_out != kPt) {
      const Value total =
          Carrying(scaled, in_.a.negated) + Carrying(Word(in_.b), in_.b.negated) + CarryIn();
      m_.Write(in_.predicate_out, 0, Right(total, 32));
    }
    return Result(sum);
  }

  void WideProduct() {
    const Value product = Extended(in_.a) * Extended(in_.b);
    const Value sum = product + Signs(Pair(in_.c), in_.c.negated) + CarryIn();
    if (in_.predicate_out != kPt) {
      const Value low = Unsigned(product) + Carrying(Word(in_.c), in_.c.negated) + CarryIn();
      const Value high = Unsigned(m_.Read(in_.c, 1));
      m_.Write(in_.predicate_out, 0,
               Right(Field(product, 32, 32) + (in_.c.negated ? K(kWordValues - 1) - high : high) +
                         Right(low, 32),
                     32));
    }
    if (in_.op == Op::kImadHi) return Result(Right(sum, 32));
    m_.Write(in_.d, 1, Right(sum, 32));
    return Result(sum);
  }

  // Four bytes by four, or two halves by the low or high two bytes.
  Value DotProduct() {
    const int terms = in_.dot_terms == DotTerms::kFourBytes ? 4 : 2;
    const int first_bit = in_.dot_terms == DotTerms::kHighTwoBytes ? 16 : 0;
    Value sum = Addend(in_.c);
    for (int i = 0; i < terms; ++i) {
      sum = sum + Field(Word(in_.a), 32 / terms * i, 32 / terms, in_.is_signed) *
                      Field(Word(in_.b), first_bit + 8 * i, 8, in_.b_is_signed);
    }
    return sum;
  }

  Value ByteDistances() {
    Value sum = in_.accumulates ? Word(in_.c) : K(0);
    for (int low = 0; low < 32; low += 8) {
      const Value distance = Distance(Field(Word(in_.a), low, 8, in_.is_signed),
                                      Field(Word(in_.b), low, 8, in_.is_signed));
      sum = sum + Left(distance, in_.accumulates ? 0 : low);
    }
    return sum;
  }

  Value Extreme(const Value& a, const Value& b) {
    return m_.Select(Word(in_.predicate_in), Least(a, b), Most(a, b));
  }
  Value Rectified(const Value& value) { return in_.relu != 0 ? Most(value, K(0)) : value; }

  // A part is the whole word, or with `packed` the half that starts at bit `low`.
  int PartBits() const { return in_.packed != 0 ? 16 : 32; }
  Value Part(const Operand& operand, int low) {
    return Field(Word(operand), low, PartBits(), in_.is_signed);
  }
  Value PartSum(int low) {
    const Value sum = Right(Word(in_.a), low) + Signs(Right(Word(in_.b), low), in_.b.negated);
    return Field(sum, 0, PartBits(), in_.is_signed);
  }
  template <typename Compute>
  Value EachPart(Compute part) {
    return in_.packed == 0 ? part(0) : m_.Low(part(0), 16) + Left(m_.Low(part(16), 16), 16);
  }

  // Its predicates, if it has them, say whether the low and the high result equal those of a.
  void ExtremeOfTwo() {
    const auto extreme = [&](int low) { return Extreme(Part(in_.a, low), Part(in_.b, low)); };
    const Value result = EachPart([&](int low) { return Rectified(extreme(low)); });
    if (in_.predicate_out != kPt) {
      const Value low_is_a = m_.Equal(extreme(0), Part(in_.a, 0));
      const Value high_is_a = m_.Equal(extreme(16), Part(in_.a, 16));
      // ptxas names one predicate twice where it wants only the first.
      m_.Write(in_.predicate_out2, 0, high_is_a);
      m_.Write(in_.predicate_out, 0, low_is_a);
    }
    return Result(result);
  }

  Value Saturated(const Operand& operand) {
    const int64_t values = int64_t{1} << 8 * BytesOfInteger(in_.to);
    const int64_t least = in_.to % 2 != 0 ? -values / 2 : 0;
    return Least(Most(m_.Signed(Word(operand)), K(least)), K(least + values - 1));
  }
  Value PackedSaturated() {
    const int bits = 8 * BytesOfInteger(in_.to);
    return m_.Low(Saturated(in_.b), bits) + Left(m_.Low(Saturated(in_.a), bits), bits) +
           Left(Word(in_.c), 2 * bits);
  }

  // The 4-bit digit for one byte of PRMT's result. The modes are those of PTX's prmt, and make all
  // four from the low two bits of operand b.
  Value Selector(int byte) {
    const auto start = [&] { return m_.Low(Word(in_.b), 2); };
    switch (in_.permute) {
      case kPermuteByDigits:
        return Right(Word(in_.b), 4 * byte);
      case kForwardExtract:
        return start() + K(byte);
      case kBackwardExtract:
        return m_.Low(start() - K(byte), 3);
      case kReplicateByte:
        return start();
      case kEdgeClampLeft:
        return Most(start(), K(byte));
      case kEdgeClampRight:
        return Least(start(), K(byte));
      case kReplicateHalf:
        return Left(m_.Low(start(), 1), 1) + K(byte % 2);
    }
    ThrowUnhandled(in_.op);
  }
  // Each digit picks a byte of a and c, or with its top bit that byte's sign.
  Value Permuted() {
    Value result = K(0);
    for (int byte = 0; byte < 4; ++byte) {
      const Value selector = Selector(byte);
      const auto digit = [&](int low, int bits) { return Field(selector, low, bits); };
      const Value source = m_.Select(digit(2, 1), Word(in_.c), Word(in_.a));
      const Value picked = m_.Low(m_.ShiftRight(source, Left(digit(0, 2), 3)), 8);
      result = result + Left(m_.Select(digit(3, 1), Right(picked, 7) * K(0xff), picked), 8 * byte);
    }
    return result;
  }

  Value PackedPredicates() {
    Value result = Word(in_.a);
    for (int bit = 0; bit < 8; ++bit) {
      if ((in_.b.value >> bit & 1) == 0) continue;
      const int place = 8 * in_.byte + bit;
      const Value truth = bit == kTruePredicate ? K(0) : Word(in_.uniform ? UP(bit) : P(bit));
      result = result + Left(truth - Field(Word(in_.a), place, 1), place);
    }
    return result;
  }
  void UnpackPredicates() {
    for (int bit = 0; bit < kTruePredicate; ++bit) {
      if ((in_.b.value >> bit & 1) != 0) {
        m_.Write(P(bit), 0, Field(Word(in_.a), 8 * in_.a.part + bit, 1));
      }
    }
  }

  // A shift or a width, wrapped or clamped to `limit`.
  Value Count(const Operand& operand, int limit) {
    return in_.wraps != 0 ? m_.Low(Word(operand), limit == 64 ? 6 : 5)
                          : Least(Unsigned(Word(operand)), K(limit));
  }

  Value FunnelShift() {
    const Value count = Count(in_.b, IsWideShift(in_.shift_type) ? 64 : 32);
    const Value within = Least(count, K(32));
    const Value beyond = count - within;
    const Value funnel = Join(Word(in_.a), Word(in_.c));
    if (in_.right == 0) {
      return in_.high != 0 ? m_.ShiftLeft(m_.ShiftRight(funnel, K(32) - within), beyond)
                           : m_.ShiftLeft(Word(in_.a), within);
    }
    const Value high = Field(Word(in_.c), 0, 32, IsSignedShift(in_.shift_type));
    if (in_.high != 0) return m_.ShiftRight(high, within);
    return m_.Select(m_.Equal(beyond, K(0)), m_.ShiftRight(funnel, within),
                     m_.ShiftRight(high, beyond));
  }

  void Logic() {
    const Value result = m_.Logic(in_.truth_table, Word(in_.a), Word(in_.b), Word(in_.c));
    if (in_.predicate_out != kPt) {
      const Value any = Not(m_.Equal(Unsigned(result), K(0)));
      const Value also = Word(in_.carry_in);
      m_.Write(in_.predicate_out, 0,
               in_.ands_predicate ? m_.Both(any, also) : m_.Either(any, also));
    }
    return Result(result);
  }

  Value SignExtended() {
    const Value bits = Count(in_.b, 32);
    const Value half = in_.is_signed != 0 ? Right(m_.ShiftLeft(K(1), bits), 1) : K(0);
    const Value biased = Word(in_.a) + half;
    return biased - m_.ShiftLeft(m_.ShiftRight(biased, bits), bits) - half;
  }

  // The place of the highest bit that differs from the sign, or how far it is from the top; -1 if
  // there is none.
  Value LeadingOne() {
    Value bits = Inverted(in_.b);
    if (in_.is_signed != 0) bits = Least(bits, K(kWordValues - 1) - bits);
    const Value width = m_.BitWidth(bits);
    return !in_.from_top ? width - K(1) : m_.Select(m_.Equal(width, K(0)), K(-1), K(32) - width);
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
      case kGe:
        return Not(m_.Less(a, b));
      default:
        return K(in_.compare != 0 ? 1 : 0);
    }
  }

  Value Comparison() {
    const Value a = Extended(in_.a);
    const Value b = Extended(in_.b);
    if (in_.extended == 0) return Ordered(a, b);
    // Where the high words are equal, the low words' result stands.
    const Value same = m_.Equal(a, b);
    return m_.Select(same, Word(in_.carry_in), Ordered(a, b));
  }

  Value Combined(const Value& p, const Value& q) {
    if (in_.combine == kAnd) return m_.Both(p, q);
    return in_.combine == kOr ? m_.Either(p, q) : m_.Select(q, Not(p), p);
  }

  // Bit 4p + 2q + r of `table` is the result.
  Value Lookup(int64_t table, const std::array<Value, 3>& inputs, int depth = 0) {
    if (depth == 3) return K(table & 1);
    const int half = 4 >> depth;
    const int64_t mask = (1 << half) - 1;
    if ((table & mask) == (table >> half & mask)) return Lookup(table, inputs, depth + 1);
    return m_.Select(inputs[depth], Lookup(table >> half, inputs, depth + 1),
                     Lookup(table, inputs, depth + 1));
  }
  void PredicateLogic(const std::array<Value, 3>& inputs) {
    if (in_.predicate_out2 != kPt) {
      m_.Write(in_.predicate_out2, 0, Lookup(in_.truth_table2, inputs));
    }
    m_.Write(in_.predicate_out, 0, Lookup(in_.truth_table, inputs));
  }

  const Instruction& in_;
  Machine& m_;
};

}  // namespace doorbell::sass
