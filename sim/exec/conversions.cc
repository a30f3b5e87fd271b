#include "sim/exec/conversions.h"

#include <cmath>

#include "base/element_type.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "sim/core/lanes.h"
#include "sim/exec/float_source.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {
namespace {

using sass::ConversionOp;
using sass::Instruction;
using enum ElementType;

double Whole(double value, uint8_t rounding) {
  return rounding == sass::kNearest ? std::nearbyint(value)
         : rounding == sass::kDown  ? std::floor(value)
         : rounding == sass::kUp    ? std::ceil(value)
                                    : std::trunc(value);
}

// Saturates. As CUDA documents it, a NaN becomes 0, or the top bit where either side has 64 bits.
uint64_t ToInteger(const Instruction& in, double value) {
  const int bits = 8 * sass::BytesOfInteger(in.to);
  if (std::isnan(value)) {
    return in.from == sass::kF64 || bits == 64 ? uint64_t{1} << (bits - 1) : 0;
  }
  const __int128 least = in.to % 2 != 0 ? -(__int128{1} << (bits - 1)) : 0;
  const auto whole =
      static_cast<__int128>(std::clamp(Whole(value, in.rounding), -0x1p100, 0x1p100));
  return std::clamp(whole, least, least + (__int128{1} << bits) - 1);
}

uint64_t FromInteger(const Instruction& in, uint64_t word) {
  const int unused = 64 - 8 * sass::BytesOfInteger(in.from);
  const uint64_t top = word >> (64 - unused) * in.b.part << unused;
  const __int128 value =
      in.from % 2 != 0 ? __int128{static_cast<int64_t>(top) >> unused} : top >> unused;
  if (in.to != sass::kF64) return Rounded(StickyValue(value), TypeOf(in.to), in.rounding);
  const auto high = static_cast<double>(value >> 32);
  const auto low = static_cast<double>(value & 0xffffffff);
  return Rounded(DirectedFma(high, 0x1p32, low, in.rounding), kF64);
}

uint64_t Narrowed(const Instruction& in, double value) {
  const ElementType type = in.bf16 != 0 ? kBF16 : kF16;
  const uint64_t bits = Rounded(in.relu != 0 && value <= 0 ? 0 : value, type, in.rounding);
  return in.saturates != 0 && std::isinf(ValueOf(bits, type)) ? bits - 1 : bits;
}

uint64_t ToTf32(const Instruction& in, double value) {
  constexpr uint64_t kUnit = 1 << 13;
  const uint64_t bits = Rounded(in.relu != 0 && value <= 0 ? 0 : value, kF32);
  const bool rounds = in.rounding == sass::kNearest && !std::isnan(value);
  return (bits + (rounds ? kUnit / 2 - 1 + bits / kUnit % 2 : 0)) / kUnit * kUnit;
}

Lanes Converted(const Instruction& in, const WarpRegisters& registers) {
  const bool flushes = in.flush != sass::kKeepSubnormals;
  const auto each = [&](auto function) { return EachEnabled(registers, function); };
  const FloatSource a(registers, in.a, kF32);
  const auto source_b = [&] {
    return FloatSource(registers, in.b, TypeOf(in.from), flushes, in.b.part);
  };
  switch (sass::As<ConversionOp>(in.op)) {
    case ConversionOp::kI2f:
    case ConversionOp::kI2fp: {
      const Lanes source = registers.GetWide(in.b, sass::WordsOf(in, &Instruction::b));
      return each([&](int lane) { return FromInteger(in, source.of[lane]); });
    }
    case ConversionOp::kF2f:
      return each([&, b = source_b()](int lane) {
        return Rounded(b[lane], TypeOf(in.to), in.rounding, flushes && in.to == sass::kF32);
      });
    case ConversionOp::kF2fp:
      return each([&, b = source_b()](int lane) {
        return Narrowed(in, a[lane]) << 16 | Narrowed(in, b[lane]);
      });
    case ConversionOp::kF2fpTf32:
      return each([&, b = source_b()](int lane) { return ToTf32(in, b[lane]); });
    case ConversionOp::kF2i:
      return each([&, b = source_b()](int lane) { return ToInteger(in, b[lane]); });
    case ConversionOp::kF2ip:
      return each([&, b = source_b(), c = registers.Get(in.c)](int lane) {
        const auto byte = [&](double x) {
          return ToInteger(in, in.relu != 0 && x < 0 ? 0 : x) & 0xff;
        };
        return c[lane] << 16 | byte(a[lane]) << 8 | byte(b[lane]);
      });
    case ConversionOp::kFrnd:
      return each([&, b = source_b()](int lane) {
        return Rounded(Whole(b[lane], in.rounding), TypeOf(in.from));
      });
  }
  sass::ThrowUnhandled(in.op);
}

}  // namespace

void ExecuteConversion(const Instruction& in, WarpRegisters& registers) {
  registers.SetWide(in.d, sass::WordsOf(in, &Instruction::d), Converted(in, registers));
}

}  // namespace doorbell::sim
