#include "sim/fast/simd/vectors.h"

namespace DOORBELL_SIMD {
namespace {

template <int kWords>
DOORBELL_STEP(Move) {
  const Words* from = Source(registers, step.b);
  for (int word = 0; word < kWords; ++word) {
    Put(registers, step.d + word * kRowBytes, enabled, from + word * kParts);
  }
  return true;
}

DOORBELL_STEP(Select) {
  const uint32_t first = registers.Mask(step.in);
  return Map(step, registers, enabled,
             [&](Words a, Words b, Words, int part) { return Among(first, part) ? a : b; });
}

// IADD3, IMAD and LEA are all sums, which differ in their first term.
enum class Term { kWord, kProduct, kShifted, kShiftedHigh, kShiftedSigned };
enum SumTerms { kOnesOfNegation, kShift };

template <Term kFirst, bool kCarriesIn, bool kCarriesOut>
DOORBELL_STEP(Sum) {
  const uint32_t carry = registers.Mask(step.carry);
  const uint32_t carry2 = registers.Mask(step.carry2);
  const uint32_t shift = step.terms[kShift];
  Words carries[kParts];
  Map(step, registers, enabled, [&](Words a, Words b, Words c, int part) {
    if (kFirst == Term::kProduct) a *= b;
    if (kFirst == Term::kShifted) a <<= shift;
    if (kFirst == Term::kShiftedSigned) c = Bits(Signed(a) >> 31);
    if (kFirst >= Term::kShiftedHigh) a = c << shift | a >> 1 >> (31 - shift);
    Words sum = kFirst == Term::kProduct ? a : a ^ step.flips[0];
    carries[part] = Words{};
    const auto add = [&](Words term) {
      sum += term;
      carries[part] -= Bits(sum < term);
    };
    if (kFirst != Term::kProduct) add(b ^ step.flips[1]);
    if (kFirst <= Term::kProduct) add(c ^ step.flips[2]);
    add(kCarriesIn ? -Bits(Among(carry, part)) - Bits(Among(carry2, part))
                   : Splat(step.terms[kOnesOfNegation]));
    return sum;
  });
  if (!kCarriesOut) return true;
  const auto first = [&](int part) {
    const Words count = carries[part];
    return ((kFirst == Term::kWord ? count - (count >> 1) : count) & 1) == 1;
  };
  registers.SetMask(step.out, LanesOf(first), enabled);
  if (kFirst == Term::kWord && step.out2 != kNoPredicate) {
    registers.SetMask(step.out2, LanesOf([&](int part) { return (carries[part] & 2) == 2; }),
                      enabled);
  }
  return true;
}

template <Term kFirst>
StepFunction ChooseSum(const Instruction& in, Step& step) {
  step.flips = {AllIf(in.a.negated && kFirst != Term::kProduct),
                AllIf(in.b.negated && kFirst != Term::kProduct),
                AllIf(in.c.negated && kFirst <= Term::kProduct)};
  step.terms[kOnesOfNegation] = -(step.flips[0] + step.flips[1] + step.flips[2]);
  step.terms[kShift] = in.shift;
  if (kFirst == Term::kProduct || in.predicate_out == sass::kPt) {
    return in.extended != 0 ? Sum<kFirst, true, false> : Sum<kFirst, false, false>;
  }
  return in.extended != 0 ? Sum<kFirst, true, true> : Sum<kFirst, false, true>;
}

template <bool kSigned, bool kKeepsLow>
DOORBELL_STEP(WideProduct) {
  const Words* a = Source(registers, step.a);
  const Words* b = Source(registers, step.b);
  const Words* c = Source(registers, step.c);
  Words low[kParts];
  Words high[kParts];
  ForEachPart([&](int part) {
    const Product product = Multiply<kSigned>(a[part], b[part]);
    low[part] = product.low + c[part];
    high[part] = product.high + c[kParts + part] + 1 + Bits(low[part] >= product.low);
  });
  Put(registers, step.d, enabled, kKeepsLow ? low : high);
  if (kKeepsLow) Put(registers, step.d + kRowBytes, enabled, high);
  return true;
}

// `flips` puts signed and unsigned words alike in signed order.
DOORBELL_STEP(Extreme) {
  const uint32_t least = registers.Mask(step.in);
  return Map(step, registers, enabled, [&](Words a, Words b, Words, int part) {
    const Ints is_less = Signed(a ^ step.flips[0]) < Signed(b ^ step.flips[0]);
    return is_less == Among(least, part) ? a : b;
  });
}

DOORBELL_STEP(Absolute) {
  return Map(step, registers, enabled,
             [&](Words, Words b, Words, int) { return Signed(b) < 0 ? -b : b; });
}

template <bool kSigned, sass::Compare kOutcome>
DOORBELL_INLINE uint32_t LanesWith(const Step& step, const WarpRegisters& registers) {
  const Words* a = Source(registers, kOutcome == sass::kLt ? step.b : step.a);
  const Words* b = Source(registers, kOutcome == sass::kLt ? step.a : step.b);
  if (kOutcome == sass::kEq) return LanesOf([&](int i) { return a[i] == b[i]; });
  return kSigned ? LanesOf([&](int i) { return Signed(a[i]) > Signed(b[i]); })
                 : ~LanesOf([&](int i) { return a[i] <= b[i]; });
}

// It holds for that outcome alone, or with `flips` for the other two.
template <bool kSigned, sass::Compare kOutcome>
DOORBELL_STEP(CompareWords) {
  return FinishComparison(step, registers, enabled,
                          LanesWith<kSigned, kOutcome>(step, registers) ^ step.flips[0]);
}

template <bool kSigned>
DOORBELL_STEP(CompareHighWords) {
  const uint32_t greater = LanesWith<kSigned, sass::kGt>(step, registers);
  const uint32_t equal = LanesWith<kSigned, sass::kEq>(step, registers);
  return FinishComparison(step, registers, enabled,
                          (~(greater | equal) & step.terms[0]) | (greater & step.terms[2]) |
                              (equal & registers.Mask(step.carry)));
}

template <bool kSigned>
StepFunction ChooseComparison(const Instruction& in, Step& step) {
  PrepareComparison(in, step);
  if (in.extended != 0) return CompareHighWords<kSigned>;
  step.flips[0] = AllIf(std::popcount(in.compare) == 2);
  const uint32_t outcome = (in.compare ^ step.flips[0]) & 7;
  return outcome == sass::kLt   ? CompareWords<kSigned, sass::kLt>
         : outcome == sass::kEq ? CompareWords<kSigned, sass::kEq>
         : outcome == sass::kGt ? CompareWords<kSigned, sass::kGt>
                                : nullptr;
}

enum ShiftTerms { kCountBits, kMostCount };

template <bool kRight, bool kHigh, bool kSigned = false>
DOORBELL_STEP(Shift) {
  // In two halves, since a count may be 32.
  const auto left = [&](Words x, Words n) { return x << (n >> 1) << (n - (n >> 1)); };
  const auto right = [&](Words x, Words n) { return x >> (n >> 1) >> (n - (n >> 1)); };
  const auto right_of_high = [&](Words x, Words n) {
    return kSigned ? Bits(Signed(x) >> Signed(n >> 1) >> Signed(n - (n >> 1))) : right(x, n);
  };
  const auto least = [&](Words x, Words y) { return x < y ? x : y; };
  return Map(step, registers, enabled, [&](Words a, Words b, Words c, int) {
    const Words count = least(b & step.terms[kCountBits], Splat(step.terms[kMostCount]));
    const Words within = least(count, Splat(32));
    const Words beyond = count - within;
    if (!kRight) {
      return kHigh ? left(right(a, 32 - within) | left(c, within), beyond) : left(a, within);
    }
    if (kHigh) return right_of_high(c, within);
    return beyond == 0 ? right(a, within) | left(c, 32 - within) : right_of_high(c, beyond);
  });
}

StepFunction ChooseShift(const Instruction& in, Step& step) {
  step.terms[kMostCount] = sass::IsWideShift(in.shift_type) ? 64 : 32;
  step.terms[kCountBits] = in.wraps != 0 ? step.terms[kMostCount] - 1 : ~0U;
  if (in.right == 0) return in.high != 0 ? Shift<false, true> : Shift<false, false>;
  if (!sass::IsSignedShift(in.shift_type)) {
    return in.high != 0 ? Shift<true, true> : Shift<true, false>;
  }
  return in.high != 0 ? Shift<true, true, true> : Shift<true, false, true>;
}

// A truth table as an exclusive or of products: term 4a + 2b + c is that of those inputs.
void PrepareTable(int64_t table, Step& step) {
  table ^= (table & 0x55) << 1;
  table ^= (table & 0x33) << 2;
  table ^= (table & 0x0f) << 4;
  for (int term = 0; term < 8; ++term) step.terms[term] = AllIf((table >> term & 1) != 0);
}

template <typename T>
DOORBELL_INLINE T LookUp(const Step& step, T a, T b, T c) {
  const auto of_c = [&](int term) { return step.terms[term] ^ (c & step.terms[term + 1]); };
  return of_c(0) ^ (b & of_c(2)) ^ (a & (of_c(4) ^ (b & of_c(6))));
}

template <bool kTests>
DOORBELL_STEP(Logic) {
  Words results[kParts];
  Map(step, registers, enabled,
      [&](Words a, Words b, Words c, int part) { return results[part] = LookUp(step, a, b, c); });
  if (!kTests) return true;
  const uint32_t any = ~LanesOf([&](int part) { return results[part] == 0; });
  const uint32_t also = registers.Mask(step.carry);
  registers.SetMask(step.out, step.instruction->ands_predicate ? any & also : any | also, enabled);
  return true;
}

DOORBELL_STEP(PredicateLogic) {
  const uint32_t result = LookUp(step, registers.Mask(step.in), registers.Mask(step.carry),
                                 registers.Mask(step.carry2));
  registers.SetMask(step.out, result, enabled);
  return true;
}

template <sass::Shuffle kMode>
DOORBELL_STEP(Shuffle) {
  Row sources;
  Ints fits[kParts];
  ForEachPart([&](int part) {
    const Ints lane = Signed(LaneNumbers(part));
    const Ints distance = Signed(Source(registers, step.b)[part] % kWarpSize);
    const Words clamp = Source(registers, step.c)[part];
    const Ints segment = Signed((clamp >> 8) % kWarpSize);
    const Ints limit = (lane & segment) | (Signed(clamp % kWarpSize) & ~segment);
    const Ints source = kMode == sass::kShuffleIndex  ? (lane & segment) | (distance & ~segment)
                        : kMode == sass::kShuffleUp   ? lane - distance
                        : kMode == sass::kShuffleDown ? lane + distance
                                                      : lane ^ distance;
    fits[part] = kMode == sass::kShuffleUp ? source >= limit : source <= limit;
    reinterpret_cast<Words*>(&sources)[part] = Bits(fits[part] ? source : lane);
  });
  // A lane that reads from one that is not there is left to the general path.
  const uint32_t has_source = LanesOf([&](int part) {
    return (Splat(enabled) >> reinterpret_cast<const Words*>(&sources)[part] & 1) == 1;
  });
  if ((enabled & ~has_source) != 0) return false;
  const Row& values = *registers.RowAt(step.a);
  Row results;
  for (int lane = 0; lane < kWarpSize; ++lane) results[lane] = values[sources[lane]];
  Put(registers, step.d, enabled, reinterpret_cast<const Words*>(&results));
  registers.SetMask(step.out, LanesOf([&](int part) { return fits[part]; }), enabled);
  return true;
}

DOORBELL_STEP(Vote) {
  const uint32_t ballot = registers.Mask(step.in) & enabled;
  const bool all = ballot == enabled;
  const bool truth = std::array{all, ballot != 0, all || ballot == 0}[step.instruction->vote];
  registers.SetMask(step.out, AllIf(truth), enabled);
  return Map(step, registers, enabled, [&](Words, Words, Words, int) { return Splat(ballot); });
}

DOORBELL_STEP(PermuteBytes) {
  return Map(step, registers, enabled, [&](Words a, Words b, Words c, int) {
    Words result{};
    for (int byte = 0; byte < 4; ++byte) {
      const Words digit = b >> 4 * byte;
      const Words picked = ((digit & 4) == 0 ? a : c) >> (digit & 3) * 8 & 0xff;
      result |= ((digit & 8) == 0 ? picked : (picked >> 7) * 0xff) << 8 * byte;
    }
    return result;
  });
}

DOORBELL_STEP(CountOnes) {
  return Map(step, registers, enabled, [&](Words, Words b, Words, int) {
    b ^= step.flips[1];
    b -= b >> 1 & 0x55555555;
    b = (b & 0x33333333) + (b >> 2 & 0x33333333);
    return ((b + (b >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
  });
}

}  // namespace

StepFunction ChooseIntegerStep(const Instruction& in, Step& step) {
  const bool is_signed = in.is_signed != 0;
  if (in.packed != 0) return nullptr;
  switch (in.op) {
    case Op::kMov:
      return in.size == sass::kB64 ? Move<2> : Move<1>;
    case Op::kSel:
      return Select;
    case Op::kIadd3:
    case Op::kViadd:
      return ChooseSum<Term::kWord>(in, step);
    case Op::kImad:
      return ChooseSum<Term::kProduct>(in, step);
    case Op::kLea:
      if (in.high == 0) return ChooseSum<Term::kShifted>(in, step);
      return is_signed ? ChooseSum<Term::kShiftedSigned>(in, step)
                       : ChooseSum<Term::kShiftedHigh>(in, step);
    case Op::kImadWide:
    case Op::kImadHi:
      if (in.c.negated || in.extended != 0 || step.out != kNoPredicate) return nullptr;
      if (in.op == Op::kImadHi) {
        return is_signed ? WideProduct<true, false> : WideProduct<false, false>;
      }
      return is_signed ? WideProduct<true, true> : WideProduct<false, true>;
    case Op::kIabs:
      return Absolute;
    case Op::kImnmx:
      step.flips[0] = is_signed ? 0 : kSignBit;
      return in.relu == 0 ? Extreme : nullptr;
    case Op::kIsetp:
      return is_signed ? ChooseComparison<true>(in, step) : ChooseComparison<false>(in, step);
    case Op::kShf:
      return ChooseShift(in, step);
    case Op::kLop3:
      PrepareTable(in.truth_table, step);
      return step.out != kNoPredicate ? Logic<true> : Logic<false>;
    case Op::kPlop3:
      PrepareTable(in.truth_table, step);
      step.in = ConditionOf(in.a);
      step.carry = ConditionOf(in.b);
      step.carry2 = ConditionOf(in.c);
      return step.out2 == kNoPredicate ? PredicateLogic : nullptr;
    case Op::kPrmt:
      return in.permute == sass::kPermuteByDigits ? PermuteBytes : nullptr;
    case Op::kPopc:
      step.flips[1] = AllIf(in.b.negated);
      return CountOnes;
    case Op::kShfl:
      return std::array<StepFunction, 4>{Shuffle<sass::kShuffleIndex>, Shuffle<sass::kShuffleUp>,
                                         Shuffle<sass::kShuffleDown>,
                                         Shuffle<sass::kShuffleButterfly>}[in.shuffle];
    case Op::kVote:
      // For a uniform result a step is given all lanes, and not those that vote.
      return in.writes_uniform ? nullptr : Vote;
    default:
      return nullptr;
  }
}

}  // namespace DOORBELL_SIMD

DOORBELL_END_SIMD
