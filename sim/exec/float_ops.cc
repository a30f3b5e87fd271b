#include "sim/exec/float_ops.h"

#include <cmath>
#include <numbers>

#include "base/element_type.h"
#include "encoder/sass/effects.h"
#include "sim/core/lanes.h"
#include "sim/exec/float_source.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using enum ElementType;

// One element of each operand: the whole of it, or one of its halves.
struct Sources {
  Sources(const Instruction& in, const WarpRegisters& registers, ElementType type, int half = 0)
      : type(type),
        a(Pick(in, registers, in.a, half)),
        b(Pick(in, registers, in.b, half)),
        c(Pick(in, registers, in.c, half)) {}

  FloatSource Pick(const Instruction& in, const WarpRegisters& registers,
                   const sass::Operand& operand, int half) const {
    const bool flushes = in.flush != sass::kKeepSubnormals;
    if (operand.part == sass::kCrossedHalves) {
      return {registers, half == 0 ? !operand : operand, type, flushes, 1 - half};
    }
    const int picked = operand.part == sass::kBothHalves ? half : operand.part - sass::kLowHalf;
    return {registers, operand, type, flushes, picked};
  }

  ElementType type;
  FloatSource a, b, c;
};

double Product(const Instruction& in, double a, double b) {
  return in.flush == sass::kFmz && (a == 0 || b == 0) ? 0 : a * b;
}

// The least if `takes_least`. A NaN loses, and -0 is below +0.
double Extreme(const Instruction& in, bool takes_least, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) {
    return in.keeps_nan ? NAN : std::isnan(a) ? b : a;
  }
  const bool a_is_less = a == b ? std::signbit(a) : a < b;
  return a_is_less == takes_least ? a : b;
}

// The formulas below give one lane's result before it is rounded. They serve every type but f64,
// so a product of two sources is exact. `takes_least` is the lane's `predicate_in`.
using Formula = double (*)(const Instruction& in, const Sources& s, int lane, bool takes_least);

double Sum(const Instruction& in, const Sources& s, int lane, bool /*takes_least*/) {
  return StickySum(s.a[lane], s.b[lane], in.rounding);
}
double ScaledProduct(const Instruction& in, const Sources& s, int lane, bool /*takes_least*/) {
  return Product(in, s.a[lane], s.b[lane]) * sass::FactorOf(in.product_scale);
}
double FusedSum(const Instruction& in, const Sources& s, int lane, bool /*takes_least*/) {
  return StickySum(Product(in, s.a[lane], s.b[lane]), s.c[lane], in.rounding);
}
double ExtremeOfTwo(const Instruction& in, const Sources& s, int lane, bool takes_least) {
  const double value = Extreme(in, takes_least, s.a[lane], s.b[lane]);
  if (!in.xors_signs) return value;
  return std::copysign(value, s.a.WasNegative(lane) != s.b.WasNegative(lane) ? -1 : 1);
}
double ExtremeOfThree(const Instruction& in, const Sources& s, int lane, bool takes_least) {
  return Extreme(in, takes_least, Extreme(in, takes_least, s.a[lane], s.b[lane]), s.c[lane]);
}

template <Formula kFormula>
Lanes Arithmetic(const Instruction& in, const WarpRegisters& registers, ElementType type,
                 int half = 0) {
  const Sources sources(in, registers, type, half);
  const uint32_t chosen = registers.Mask(in.predicate_in);
  return EachEnabled(registers, [&](int lane) {
    double value = kFormula(in, sources, lane, HasLane(chosen, lane));
    if (in.saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    if (in.relu && value <= 0) value = 0;
    return Rounded(value, type, in.rounding, in.flush != sass::kKeepSubnormals);
  });
}

// Each op of f64 arithmetic is a * b + c for some b and c, which `factor` and `addend` give a lane.
void WriteDoubleFma(const Instruction& in, WarpRegisters& registers, auto factor, auto addend) {
  const Sources s(in, registers, kF64);
  registers.SetWide(
      in.d, 2, EachEnabled(registers, [&](int lane) {
        return Rounded(DirectedFma(s.a[lane], factor(s, lane), addend(s, lane), in.rounding), kF64);
      }));
}
constexpr auto kSourceB = [](const Sources& s, int lane) { return s.b[lane]; };
constexpr auto kSourceC = [](const Sources& s, int lane) { return s.c[lane]; };
auto Always(double value) {
  return [value](const Sources&, int) { return value; };
}

uint32_t Compared(const Instruction& in, const Sources& s, uint32_t lanes) {
  return LanesWhere(lanes, [&](int lane) {
    const double a = s.a[lane];
    const double b = s.b[lane];
    return (in.compare & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
  });
}

uint32_t Combined(const Instruction& in, const WarpRegisters& registers, uint32_t holds) {
  const uint32_t also = registers.Mask(in.predicate_in);
  return in.combine == sass::kAnd  ? holds & also
         : in.combine == sass::kOr ? holds | also
                                   : holds ^ also;
}

void SetPredicates(const Instruction& in, WarpRegisters& registers, uint32_t first,
                   uint32_t second) {
  first = Combined(in, registers, first);
  second = Combined(in, registers, second);
  registers.SetMask(in.predicate_out, first);
  registers.SetMask(in.predicate_out2, second);
}

void CompareWhole(const Instruction& in, WarpRegisters& registers, ElementType type) {
  const Sources s(in, registers, type);
  const uint32_t lanes = registers.enabled();
  if (type != kF64 || in.compare % 15 != 0) {
    const uint32_t holds = Compared(in, s, lanes);
    return SetPredicates(in, registers, holds, ~holds);
  }
  // DSETP.MIN and .MAX: whether a is the one to take, and whether both are NaNs.
  const auto takes_a = [&](int lane) {
    return Rounded(Extreme(in, in.compare == 0, s.a[lane], s.b[lane]), kF64) == s.a.BitsAt(lane);
  };
  const auto both_nan = [&](int lane) { return std::isnan(s.a[lane]) && std::isnan(s.b[lane]); };
  SetPredicates(in, registers, LanesWhere(lanes, takes_a), LanesWhere(lanes, both_nan));
}

Lanes Mufu(const Instruction& in, const WarpRegisters& registers) {
  if (in.mufu == sass::kRcp64h || in.mufu == sass::kRsq64h) {
    const FloatSource high(registers, in.b, kF32);
    return EachEnabled(registers, [&](int lane) {
      const double result = SpecialFunction(in.mufu, ValueOf(high.BitsAt(lane) << 32, kF64, true));
      return Rounded(ValueOf(Rounded(result, kF64), kF64, true), kF64) >> 32;
    });
  }
  const ElementType type = TypeOf(in.from);
  const bool flushes = type != kF16 && in.mufu != sass::kTanh;
  const FloatSource x(registers, in.b, type, flushes, in.b.part);
  return EachEnabled(registers, [&](int lane) {
    return Rounded(SpecialFunction(in.mufu, x[lane]), type, sass::kNearest, flushes);
  });
}

// Whether a division needs its slow path. That path is right for any operands, so the hardware's
// exact bounds do not matter, so long as these lie inside them.
uint32_t NeedsSlowDivision(const Sources& s, uint32_t lanes) {
  return LanesWhere(lanes, [&](int lane) {
    const auto exponent = [&](const FloatSource& x) {
      return static_cast<int>(x.BitsAt(lane) >> 23 & 0xff) - 127;
    };
    const int a = exponent(s.a);
    const int b = exponent(s.b);
    return a <= -103 || a >= 128 || b <= -126 || b >= 125 || a - b <= -125 || a - b >= 127;
  });
}

// It moves words of an f64 too, so it keeps the bits of a NaN.
Lanes Selected(const Instruction& in, const WarpRegisters& registers) {
  const Sources s(in, registers, kF32);
  const uint32_t chosen = registers.Mask(in.predicate_in);
  return EachEnabled(registers, [&](int lane) {
    const FloatSource& source = HasLane(chosen, lane) ? s.a : s.b;
    return source[lane] == 0 ? Rounded(source[lane], kF32) : source.BitsAt(lane);
  });
}

// `truth` in the lanes where the comparison, combined with the predicate, holds; 0 in the rest.
Lanes SetWhere(const Instruction& in, const WarpRegisters& registers, const Sources& s,
               uint64_t truth) {
  const uint32_t set = Combined(in, registers, Compared(in, s, registers.enabled()));
  return Lanes::Each([&](int lane) { return HasLane(set, lane) ? truth : 0; });
}

ElementType HalfType(const Instruction& in) { return in.bf16 ? kBF16 : kF16; }

// `result` gives the bits of half 0, the low one, or of half 1.
void WriteHalves(const Instruction& in, WarpRegisters& registers, auto result) {
  registers.Write(in.d, 0, result(0) + result(1) * WarpRegisters::Constant(1 << 16));
}

template <Formula kFormula>
void HalfArithmetic(const Instruction& in, WarpRegisters& registers) {
  WriteHalves(in, registers,
              [&](int half) { return Arithmetic<kFormula>(in, registers, HalfType(in), half); });
}

void SetHalves(const Instruction& in, WarpRegisters& registers) {
  const uint64_t truth = in.gives_float ? Rounded(1, HalfType(in)) : 0xffff;
  WriteHalves(in, registers, [&](int half) {
    return SetWhere(in, registers, Sources(in, registers, HalfType(in), half), truth);
  });
}

void CompareHalves(const Instruction& in, WarpRegisters& registers) {
  const auto holds = [&](int half) {
    return Compared(in, Sources(in, registers, HalfType(in), half), registers.enabled());
  };
  const uint32_t low = holds(0);
  const uint32_t high = holds(1);
  if (in.ands_halves) return SetPredicates(in, registers, low & high, ~(low & high));
  SetPredicates(in, registers, low, high);
}

// HADD2.F32, which is how ptxas converts an f16 to an f32.
Lanes Widened(const Instruction& in, const WarpRegisters& registers) {
  const FloatSource half(registers, in.b, kF16, in.flush != sass::kKeepSubnormals,
                         in.b.part == sass::kHighHalf ? 1 : 0);
  return EachEnabled(registers, [&](int lane) {
    const double value = half[lane];
    return Rounded(!in.saturates ? value : value > 0 ? std::min(value, 1.0) : 0, kF32);
  });
}

}  // namespace

double SpecialFunction(sass::Mufu function, double x) {
  switch (function) {
    case sass::kCos:  // The angle is in turns.
      return std::cos(2 * std::numbers::pi * std::remainder(x, 1));
    case sass::kSin:
      return std::sin(2 * std::numbers::pi * std::remainder(x, 1));
    case sass::kEx2:
      return std::exp2(x);
    case sass::kLg2:
      return std::log2(x);
    case sass::kRcp:
    case sass::kRcp64h:
      return 1 / x;
    case sass::kSqrt:
      return std::sqrt(x);
    case sass::kTanh:
      return std::tanh(x);
    case sass::kRsq:
    case sass::kRsq64h:
      return 1 / std::sqrt(x);
  }
  sass::ThrowUnhandled(sass::Op::kMufu);
}

void ExecuteFloat(const Instruction& in, WarpRegisters& registers) {
  using sass::FloatOp;
  const auto write = [&](const Lanes& result) { registers.Write(in.d, 0, result); };
  switch (sass::As<FloatOp>(in.op)) {
    case FloatOp::kFadd:
      return write(Arithmetic<Sum>(in, registers, kF32));
    case FloatOp::kFmul:
      return write(Arithmetic<ScaledProduct>(in, registers, kF32));
    case FloatOp::kFfma:
      return write(Arithmetic<FusedSum>(in, registers, kF32));
    case FloatOp::kFmnmx:
      return write(Arithmetic<ExtremeOfTwo>(in, registers, kF32));
    case FloatOp::kFsel:
      return write(Selected(in, registers));
    case FloatOp::kFset:
      return write(SetWhere(in, registers, Sources(in, registers, kF32), Rounded(1, kF32)));
    case FloatOp::kFsetp:
      return CompareWhole(in, registers, kF32);
    case FloatOp::kFchk:
      return registers.SetMask(
          in.predicate_out, NeedsSlowDivision(Sources(in, registers, kF32), registers.enabled()));
    case FloatOp::kMufu:
      return write(Mufu(in, registers));
    case FloatOp::kDadd:
      return WriteDoubleFma(in, registers, Always(1), kSourceB);
    case FloatOp::kDmul:
      // Adding this zero leaves any product as it is.
      return WriteDoubleFma(in, registers, kSourceB,
                            Always(in.rounding == sass::kDown ? 0.0 : -0.0));
    case FloatOp::kDfma:
      return WriteDoubleFma(in, registers, kSourceB, kSourceC);
    case FloatOp::kDsetp:
      return CompareWhole(in, registers, kF64);
    case FloatOp::kHadd2:
      if (in.to == sass::kF32) return write(Widened(in, registers));
      return HalfArithmetic<Sum>(in, registers);
    case FloatOp::kHmul2:
      return HalfArithmetic<ScaledProduct>(in, registers);
    case FloatOp::kHfma2:
    case FloatOp::kHfma2Mma:
      return HalfArithmetic<FusedSum>(in, registers);
    case FloatOp::kHmnmx2:
      return HalfArithmetic<ExtremeOfTwo>(in, registers);
    case FloatOp::kHmnmx3:
      return HalfArithmetic<ExtremeOfThree>(in, registers);
    case FloatOp::kHset2:
      return SetHalves(in, registers);
    case FloatOp::kHsetp2:
      return CompareHalves(in, registers);
  }
  sass::ThrowUnhandled(in.op);
}

}  // namespace doorbell::sim
