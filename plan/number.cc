#include "plan/number.h"

#include "base/floats.h"

namespace doorbell {
namespace {

// The bits for a `magnitude` in 2^exponent..2^(exponent + 1).
Expr BitsInBinade(const Expr& magnitude, int exponent, const FloatFormat& format) {
  const int dropped = exponent - format.fraction_bits;
  const Int unit = Int::Pow2(std::abs(dropped));
  const Expr significand =
      dropped <= 0 ? magnitude * unit : (magnitude + (unit / 2 - 1) + magnitude / unit % 2) / unit;
  return Min(significand + Int(exponent + format.bias() - 1) * Int::Pow2(format.fraction_bits),
             format.infinity());
}

// Exact, so it neither rounds twice nor needs the integer to be known yet.
Expr FloatBits(const Expr& integer, const FloatFormat& format) {
  const Expr magnitude = Max(integer, -integer);
  Expr bits = 0;
  for (int exponent = 0;
       exponent <= Int::kMaxExponent && Int::Pow2(exponent) <= magnitude.Range().most; ++exponent) {
    if (magnitude.Range().least / 2 >= Int::Pow2(exponent)) continue;
    bits = Select(Less(magnitude, Int::Pow2(exponent)), bits,
                  BitsInBinade(magnitude, exponent, format));
  }
  return bits + Less(integer, 0) * format.sign();
}

}  // namespace

bool IsConstant(const Number& number) { return AsReal(number).Variables().empty(); }

Real AsReal(const Number& number) {
  return std::visit([](const auto& value) { return Real(value); }, number);
}

Interval HalfOpenRange(ElementType type, Int begin, Int end) {
  if (IsFloat(type)) {
    throw Error(fmt::format("only integers have ranges, and {} is a float", NameOf(type)), "TYPE");
  }
  if (begin >= end) throw Error(fmt::format("the range {}..{} is empty", begin, end), "VALUE");
  if (!RangeOf(type).Contains(begin) || !RangeOf(type).Contains(end - 1)) {
    throw Error(fmt::format("the range {}..{} does not fit in {}", begin, end, NameOf(type)),
                "VALUE");
  }
  return {begin, end - 1};
}

Expr ValueAs(ElementType type, const Number& number) {
  if (const auto* integer = std::get_if<Expr>(&number)) {
    return IsFloat(type) ? FloatBits(*integer, FormatOf(type)) : *integer;
  }
  if (!IsFloat(type)) {
    throw Error(fmt::format("{} holds integers, but this value is a float", NameOf(type)), "TYPE");
  }
  return AsReal(number).EvaluateAs(type);
}

}  // namespace doorbell
