#include "sim/fast/simd/vectors.h"

namespace DOORBELL_SIMD {
namespace {

constexpr uint32_t kOne = 0x3f800000;

// The first six terms are a comparison's.
enum FloatTerms { kFlushed = 6 };

void PrepareSigns(const Instruction& in, Step& step, uint32_t sign) {
  int index = 0;
  for (const sass::Operand* operand : {&in.a, &in.b, &in.c}) {
    step.keeps[index] = operand->absolute ? ~sign : ~0U;
    step.flips[index++] = operand->negated ? sign : 0;
  }
}

DOORBELL_INLINE Words WithSign(const Step& step, int operand, Words x) {
  return (x & step.keeps[operand]) ^ step.flips[operand];
}

DOORBELL_INLINE Words Flushed(const Step& step, Words x) {
  return x & ~(Bits((x & kExponentBits) == 0) & step.terms[kFlushed]);
}

DOORBELL_INLINE Ints IsNan(Floats x) { return x != x; }  // NOLINT(misc-redundant-expression)

// Every f32 NaN that the GPU computes has the same bits.
DOORBELL_INLINE Words Canonical(Floats x) { return IsNan(x) ? Splat(~kSignBit) : Bits(x); }

// What an instruction does besides its arithmetic. Each level includes those before it.
enum class Extras { kNone, kSigns, kFlush, kSaturation };

template <Extras kExtras>
DOORBELL_INLINE Floats Operand(const Step& step, int operand, Words x) {
  if (kExtras >= Extras::kSigns) x = WithSign(step, operand, x);
  return AsFloats(kExtras >= Extras::kFlush ? Flushed(step, x) : x);
}

template <Op kOp, Extras kExtras>
DOORBELL_STEP(Arithmetic) {
  const uint32_t least = registers.Mask(step.in);
  return Map(step, registers, enabled, [&](Words a_bits, Words b_bits, Words c_bits, int part) {
    const Floats a = Operand<kExtras>(step, 0, a_bits);
    const Floats b = Operand<kExtras>(step, 1, b_bits);
    Floats x{};
    if (kOp == Op::kFadd) x = a + b;
    if (kOp == Op::kFmul) x = a * b;
    if (kOp == Op::kFfma) x = Fma(a, b, Operand<kExtras>(step, 2, c_bits));
    if (kOp == Op::kFmnmx) {
      const Ints is_less = (a < b) | ((a == b) & (Signed(Bits(a)) < 0));
      x = (((is_less == Among(least, part)) & ~IsNan(a)) | IsNan(b)) ? a : b;
    }
    if (kExtras == Extras::kSaturation) x = x > 0 ? (x < 1 ? x : AsFloats(Splat(kOne))) : Floats{};
    return kExtras >= Extras::kFlush ? Flushed(step, Canonical(x)) : Canonical(x);
  });
}

template <Op kOp>
StepFunction ChooseArithmetic(const Instruction& in) {
  if (in.saturates != 0) return Arithmetic<kOp, Extras::kSaturation>;
  if (in.flush != sass::kKeepSubnormals) return Arithmetic<kOp, Extras::kFlush>;
  const auto is_plain = [&](const sass::Operand& x) { return !x.negated && !x.absolute; };
  return is_plain(in.a) && is_plain(in.b) && is_plain(in.c) ? Arithmetic<kOp, Extras::kNone>
                                                            : Arithmetic<kOp, Extras::kSigns>;
}

template <Op kOp>
DOORBELL_STEP(Directed) {
  // Volatile, so that the arithmetic stays between the two changes of mode.
  const volatile StepFunction arithmetic = Arithmetic<kOp, Extras::kFlush>;
  constexpr std::array kModes = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  std::fesetround(kModes[step.instruction->rounding]);
  arithmetic(step, registers, memory, enabled);
  std::fesetround(FE_TONEAREST);
  return true;
}

template <Op kOp>
StepFunction ChooseRounded(const Instruction& in) {
  if (in.rounding == sass::kNearest) return ChooseArithmetic<kOp>(in);
  return in.saturates == 0 ? Directed<kOp> : nullptr;
}

DOORBELL_STEP(SelectFloats) {
  const uint32_t first = registers.Mask(step.in);
  return Map(step, registers, enabled, [&](Words a, Words b, Words, int part) {
    return Flushed(step, Among(first, part) ? WithSign(step, 0, a) : WithSign(step, 1, b));
  });
}

DOORBELL_INLINE bool FinishOrdering(const Step& step, WarpRegisters& registers, uint32_t enabled,
                                    uint32_t at_most, uint32_t at_least) {
  return FinishComparison(
      step, registers, enabled,
      (at_most & ~at_least & step.terms[0]) | (at_most & at_least & step.terms[1]) |
          (~at_most & at_least & step.terms[2]) | (~at_most & ~at_least & step.terms[3]));
}

template <Extras kExtras>
DOORBELL_STEP(CompareFloats) {
  const auto side = [&](int operand, int part) {
    return Operand<kExtras>(step, operand, Source(registers, operand == 0 ? step.a : step.b)[part]);
  };
  const uint32_t at_most = LanesOf([&](int part) { return side(0, part) <= side(1, part); });
  const uint32_t at_least = LanesOf([&](int part) { return side(0, part) >= side(1, part); });
  return FinishOrdering(step, registers, enabled, at_most, at_least);
}

DOORBELL_STEP(Special) {
  const sass::Mufu function = step.instruction->mufu;
  alignas(64) std::array<float, kWarpSize> values;
  Floats parts[kParts];
  const Words* b = Source(registers, step.b);
  ForEachPart([&](int part) { parts[part] = Operand<Extras::kFlush>(step, 1, b[part]); });
  std::memcpy(values.data(), parts, sizeof parts);
  ForEachLane(enabled, [&](int lane) {
    values[lane] = static_cast<float>(SpecialFunction(function, values[lane]));
  });
  std::memcpy(parts, values.data(), sizeof parts);
  return Map(step, registers, enabled,
             [&](Words, Words, Words, int part) { return Flushed(step, Canonical(parts[part])); });
}

DOORBELL_INLINE double DoubleAt(const Step& step, const WarpRegisters& registers, int operand,
                                int lane) {
  const Row* words = registers.RowAt(operand == 0 ? step.a : operand == 1 ? step.b : step.c);
  const uint64_t high = (words[1][lane] & step.keeps[operand]) ^ step.flips[operand];
  return std::bit_cast<double>(high << 32 | words[0][lane]);
}

DOORBELL_INLINE float FloatAt(const Step& step, const WarpRegisters& registers, int lane) {
  return std::bit_cast<float>(((*registers.RowAt(step.b))[lane] & step.keeps[1]) ^ step.flips[1]);
}

// Sets d to `compute` of each lane, a float or a double. The bits of a NaN would depend on the CPU,
// so that is left to the general path.
template <typename Compute>
DOORBELL_INLINE bool MapLanes(const Step& step, WarpRegisters& registers, uint32_t enabled,
                              Compute compute) {
  constexpr int kWords = sizeof(compute(0)) / 4;
  std::array<Row, kWords> results;
  int nans = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto x = compute(lane);
    const auto bits = std::bit_cast<std::conditional_t<kWords == 2, uint64_t, uint32_t>>(x);
    nans |= static_cast<int>(std::isnan(x)) & static_cast<int>(enabled >> lane);
    results[0][lane] = bits;
    if constexpr (kWords == 2) results[1][lane] = bits >> 32;
  }
  if (nans != 0) return false;
  for (int word = 0; word < kWords; ++word) {
    Put(registers, step.d + word * kRowBytes, enabled,
        reinterpret_cast<const Words*>(&results[word]));
  }
  return true;
}

template <Op kOp>
DOORBELL_STEP(Doubles) {
  return MapLanes(step, registers, enabled, [&](int lane) {
    const double a = DoubleAt(step, registers, 0, lane);
    const double b = DoubleAt(step, registers, 1, lane);
    return kOp == Op::kDadd   ? a + b
           : kOp == Op::kDmul ? a * b
                              : std::fma(a, b, DoubleAt(step, registers, 2, lane));
  });
}

DOORBELL_STEP(CompareDoubles) {
  uint32_t at_most = 0;
  uint32_t at_least = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const double a = DoubleAt(step, registers, 0, lane);
    const double b = DoubleAt(step, registers, 1, lane);
    at_most |= static_cast<uint32_t>(a <= b) << lane;
    at_least |= static_cast<uint32_t>(a >= b) << lane;
  }
  return FinishOrdering(step, registers, enabled, at_most, at_least);
}

DOORBELL_STEP(FloatToDouble) {
  return MapLanes(step, registers, enabled,
                  [&](int lane) { return double{FloatAt(step, registers, lane)}; });
}

DOORBELL_STEP(DoubleToFloat) {
  return MapLanes(step, registers, enabled,
                  [&](int lane) { return static_cast<float>(DoubleAt(step, registers, 1, lane)); });
}

template <typename Word>
DOORBELL_STEP(WordToDouble) {
  const Row& b = *registers.RowAt(step.b);
  return MapLanes(step, registers, enabled,
                  [&](int lane) { return static_cast<double>(static_cast<Word>(b[lane])); });
}

// F2I.TRUNC. Values that do not fit, or that need the top bit, are left to the general path.
template <bool kSigned>
DOORBELL_STEP(Truncate) {
  const Words* b = Source(registers, step.b);
  const auto value = [&](int part) { return AsFloats(WithSign(step, 1, b[part])); };
  const auto fits = [&](int part) {
    return (value(part) > (kSigned ? -0x1p31F : -1.0F)) & (value(part) < 0x1p31F);
  };
  if ((enabled & ~LanesOf(fits)) != 0) return false;
  return Map(step, registers, enabled, [&](Words, Words, Words, int part) {
    return Bits(__builtin_convertvector(fits(part) ? value(part) : Floats{}, Ints));
  });
}

// FCHK, with the bounds of the general path.
DOORBELL_STEP(CheckDivision) {
  const auto exponent = [&](RowOffset place, int part) {
    return Signed(Source(registers, place)[part] >> 23 & 0xff) - 127;
  };
  const uint32_t is_slow = LanesOf([&](int part) {
    const Ints a = exponent(step.a, part);
    const Ints b = exponent(step.b, part);
    return (a <= -103) | (a >= 128) | (b <= -126) | (b >= 125) | (a - b <= -125) | (a - b >= 127);
  });
  registers.SetMask(step.out, is_slow, enabled);
  return true;
}

template <bool kBf16>
DOORBELL_INLINE Words Narrowed(Words x) {
  const Ints is_nan = IsNan(AsFloats(x));
  if (kBf16) return is_nan ? Splat(0x7fff) : (x + 0x7fff + (x >> 16 & 1)) >> 16;
  const Words magnitude = x & ~kSignBit;
  // The last place of a half plus this is that of a subnormal f16.
  const Words subnormal = Bits(AsFloats(magnitude) + 0.5F) - 0x3f000000;
  const Words normal = (magnitude - ((127 - 15) << 23) + 0xfff + (x >> 13 & 1)) >> 13;
  const Words half = Signed(magnitude) < (127 - 14) << 23 ? subnormal
                     : normal < 0x7c00                    ? normal
                                                          : Splat(0x7c00);
  return is_nan ? Splat(0x7fff) : half | (x >> 16 & 0x8000);
}

template <bool kBf16>
DOORBELL_STEP(Narrow) {
  return Map(step, registers, enabled, [&](Words a, Words b, Words, int) {
    return Narrowed<kBf16>(WithSign(step, 0, a)) << 16 | Narrowed<kBf16>(WithSign(step, 1, b));
  });
}

template <int kShift>
DOORBELL_STEP(Widen) {
  return Map(step, registers, enabled, [&](Words, Words b, Words, int) {
    const Words half = WithSign(step, 1, b >> kShift);
    const Ints magnitude = Signed(half & 0x7fff);
    const Words finite = Bits(FromHalves(half));
    return magnitude < 0x7c00 ? finite
                              : (magnitude == 0x7c00 ? finite | kExponentBits : Splat(~kSignBit));
  });
}

template <bool kSigned>
DOORBELL_STEP(FromWords) {
  return Map(step, registers, enabled, [&](Words, Words b, Words, int) {
    return Bits(kSigned ? __builtin_convertvector(Signed(b), Floats)
                        : __builtin_convertvector(b, Floats));
  });
}

}  // namespace

StepFunction ChooseFloatStep(const Instruction& in, Step& step) {
  if (in.relu != 0 || in.flush == sass::kFmz) return nullptr;
  const bool flushes = in.flush != sass::kKeepSubnormals;
  const bool is_plain = !flushes && in.rounding == sass::kNearest && in.saturates == 0;
  const bool from_f32 = (in.from == 0 || in.from == sass::kF32) && in.b.part == 0;
  PrepareSigns(in, step, kSignBit);
  step.terms[kFlushed] = flushes ? ~kSignBit : 0;
  switch (in.op) {
    case Op::kFadd:
      return ChooseRounded<Op::kFadd>(in);
    case Op::kFmul:
      return in.product_scale == sass::ProductScale::kOne ? ChooseRounded<Op::kFmul>(in) : nullptr;
    case Op::kFfma:
      return ChooseRounded<Op::kFfma>(in);
    case Op::kFmnmx:
      return !in.keeps_nan && !in.xors_signs ? ChooseArithmetic<Op::kFmnmx>(in) : nullptr;
    case Op::kFsel:
      return SelectFloats;
    case Op::kFsetp:
      PrepareComparison(in, step);
      return flushes ? CompareFloats<Extras::kFlush> : CompareFloats<Extras::kSigns>;
    case Op::kMufu:
      if (!from_f32 || in.mufu == sass::kRcp64h || in.mufu == sass::kRsq64h) return nullptr;
      step.terms[kFlushed] = in.mufu != sass::kTanh ? ~kSignBit : 0;
      return Special;
    case Op::kDadd:
      return is_plain ? Doubles<Op::kDadd> : nullptr;
    case Op::kDmul:
      return is_plain ? Doubles<Op::kDmul> : nullptr;
    case Op::kDfma:
      return is_plain ? Doubles<Op::kDfma> : nullptr;
    case Op::kDsetp:
      PrepareComparison(in, step);
      return in.compare % 15 != 0 ? CompareDoubles : nullptr;  // The others are .MIN and .MAX.
    case Op::kFchk:
      return CheckDivision;
    case Op::kF2i:
      if (!from_f32 || in.rounding != sass::kTowardZero) return nullptr;
      return in.to == sass::kSigned32     ? Truncate<true>
             : in.to == sass::kUnsigned32 ? Truncate<false>
                                          : nullptr;
    case Op::kF2f:
      if (is_plain && from_f32 && in.to == sass::kF64) return FloatToDouble;
      // A step would take an immediate for a low word, but an f64 one is the high word.
      if (is_plain && in.from == sass::kF64 && in.to == sass::kF32 &&
          in.b.kind != sass::Operand::Kind::kImmediate) {
        return DoubleToFloat;
      }
      return is_plain && from_f32 && in.to == sass::kF16 ? Narrow<false> : nullptr;
    case Op::kF2fp:
      if (!is_plain || !from_f32) return nullptr;
      return in.bf16 != 0 ? Narrow<true> : Narrow<false>;
    case Op::kHadd2:
      if (!is_plain || in.to == 0) return nullptr;
      PrepareSigns(in, step, 0x8000);
      return in.b.part == sass::kHighHalf ? Widen<16> : Widen<0>;
    case Op::kI2f:
    case Op::kI2fp:
      if (in.to == sass::kF64 && in.b.part == 0) {
        return in.from == sass::kSigned32     ? WordToDouble<int32_t>
               : in.from == sass::kUnsigned32 ? WordToDouble<uint32_t>
                                              : nullptr;
      }
      if (!is_plain || in.b.part != 0 || (in.to != 0 && in.to != sass::kF32)) return nullptr;
      if (in.from == sass::kSigned32) return FromWords<true>;
      return in.from == sass::kUnsigned32 ? FromWords<false> : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace DOORBELL_SIMD

DOORBELL_END_SIMD
