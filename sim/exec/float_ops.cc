#include "sim/exec/float_ops.h"

#include <cmath>
#include <numbers>

#include "base/element_type.h"
#include "sim/core/lanes.h"
#include "sim/exec/float_source.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;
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

// Of any type but f64, in which a product of two is exact.
uint64_t Arithmetic(const Instruction& in, const Sources& s, int lane, bool chosen) {
  double value = 0;
  switch (in.op) {
    case Op::kFadd:
    case Op::kHadd2:
      value = StickySum(s.a[lane], s.b[lane], in.rounding);
      break;
    case Op::kFmul:
      value = Product(in, s.a[lane], s.b[lane]) * sass::FactorOf(in.product_scale);
      break;
    case Op::kHmul2:
      value = Product(in, s.a[lane], s.b[lane]);
      break;
    case Op::kFmnmx:
    case Op::kHmnmx2:
      value = Extreme(in, chosen, s.a[lane], s.b[lane]);
      if (in.xors_signs) {
        value = std::copysign(value, s.a.WasNegative(lane) != s.b.WasNegative(lane) ? -1 : 1);
      }
      break;
    case Op::kHmnmx3:
      value = Extreme(in, chosen, Extreme(in, chosen, s.a[lane], s.b[lane]), s.c[lane]);
      break;
    default:
      value = StickySum(Product(in, s.a[lane], s.b[lane]), s.c[lane], in.rounding);
  }
  if (in.saturates != 0) value = value > 0 ? std::min(value, 1.0) : 0;
  if (in.relu != 0 && value <= 0) value = 0;
  return Rounded(value, s.type, in.rounding, in.flush != sass::kKeepSubnormals);
}

Lanes ArithmeticOn(const Instruction& in, const WarpRegisters& registers, ElementType type,
                   int half = 0) {
  const Sources sources(in, registers, type, half);
  const uint32_t chosen = registers.Mask(in.predicate_in);
  return EachEnabled(
      registers, [&](int lane) { return Arithmetic(in, sources, lane, HasLane(chosen, lane)); });
}

Lanes DoubleArithmetic(const Instruction& in, const WarpRegisters& registers) {
  const Sources s(in, registers, kF64);
  return EachEnabled(registers, [&](int lane) {
    const double a = s.a[lane];
    const double b = s.b[lane];
    // Adding this zero leaves any product as it is.
    const double zero = in.rounding == sass::kDown ? 0.0 : -0.0;
    return Rounded(in.op == Op::kDadd   ? DirectedFma(a, 1, b, in.rounding)
                   : in.op == Op::kDmul ? DirectedFma(a, b, zero, in.rounding)
                                        : DirectedFma(a, b, s.c[lane], in.rounding),
                   kF64);
  });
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

bool ExecuteHalves(const Instruction& in, WarpRegisters& registers) {
  const ElementType type = in.bf16 != 0 ? kBF16 : kF16;
  const auto holds = [&](int half) {
    return Compared(in, Sources(in, registers, type, half), registers.enabled());
  };
  if (in.op == Op::kHsetp2) {
    const uint32_t both = holds(0) & holds(1);
    in.ands_halves ? SetPredicates(in, registers, both, ~both)
                   : SetPredicates(in, registers, holds(0), holds(1));
    return true;
  }
  const auto result = [&](int half) {
    if (in.op != Op::kHset2) return ArithmeticOn(in, registers, type, half);
    const uint64_t truth = in.gives_float ? Rounded(1, type) : 0xffff;
    return Lanes::Each([&, set = Combined(in, registers, holds(half))](int lane) {
      return HasLane(set, lane) ? truth : 0;
    });
  };
  registers.Write(in.d, 0, result(0) + result(1) * WarpRegisters::Constant(1 << 16));
  return true;
}

}  // namespace

double SpecialFunction(uint8_t function, double x) {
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
    default:
      return 1 / std::sqrt(x);
  }
}

bool ExecuteFloat(const Instruction& in, WarpRegisters& registers) {
  switch (in.op) {
    case Op::kFadd:
    case Op::kFmul:
    case Op::kFfma:
    case Op::kFmnmx:
      registers.Write(in.d, 0, ArithmeticOn(in, registers, kF32));
      return true;
    case Op::kFsel: {
      // It moves words of an f64 too, so it keeps the bits of a NaN.
      const Sources s(in, registers, kF32);
      const uint32_t chosen = registers.Mask(in.predicate_in);
      registers.Write(in.d, 0, EachEnabled(registers, [&](int lane) {
                        const FloatSource& source = HasLane(chosen, lane) ? s.a : s.b;
                        return source[lane] == 0 ? Rounded(source[lane], kF32)
                                                 : source.BitsAt(lane);
                      }));
      return true;
    }
    case Op::kFset: {
      const uint32_t set =
          Combined(in, registers, Compared(in, Sources(in, registers, kF32), registers.enabled()));
      registers.Write(in.d, 0,
                      Lanes::Each([&](int lane) { return Rounded(set >> lane & 1, kF32); }));
      return true;
    }
    case Op::kFsetp:
    case Op::kDsetp:
      CompareWhole(in, registers, in.op == Op::kFsetp ? kF32 : kF64);
      return true;
    case Op::kFchk:
      registers.SetMask(in.predicate_out,
                        NeedsSlowDivision(Sources(in, registers, kF32), registers.enabled()));
      return true;
    case Op::kMufu:
      registers.Write(in.d, 0, Mufu(in, registers));
      return true;
    case Op::kDadd:
    case Op::kDmul:
    case Op::kDfma:
      registers.SetWide(in.d, 2, DoubleArithmetic(in, registers));
      return true;
    default:
      return in.op >= Op::kHadd2 && in.op <= Op::kHsetp2 && in.to == 0 &&
             ExecuteHalves(in, registers);
  }
}

}  // namespace doorbell::sim
