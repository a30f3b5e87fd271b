#include "plan/number.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/diagnostic.h"
#include "base/floats.h"

namespace doorbell {
namespace {

using Op = Real::Op;

// CompareExactly follows whole numbers below this, so that their differences are Ints.
constexpr double kWholeLimit = 0x1p120;

// value / unit, to nearest, ties to even.
Expr RoundedQuotient(const Expr& value, Int unit) {
  return (value + (unit / 2 - 1) + value / unit % 2) / unit;
}

// The float's bits for a `magnitude` that lies in 2^exponent..2^(exponent + 1).
Expr BitsInBinade(const Expr& magnitude, int exponent, const FloatFormat& format) {
  const int dropped = exponent - format.fraction_bits;
  const Int unit = Int::Pow2(std::abs(dropped));
  const Expr significand = dropped <= 0 ? magnitude * unit : RoundedQuotient(magnitude, unit);
  return Min(significand + Int(exponent + format.bias() - 1) * Int::Pow2(format.fraction_bits),
             format.infinity());
}

// The bits of the float nearest to `integer`, as an expression. It is exact, so it never rounds
// twice, and the integer may still be symbolic.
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

// Converts a whole number that is below 2^126 in magnitude.
Int ToInt(double whole) {
  const double high = std::trunc(whole * 0x1p-63);
  return Int(static_cast<int64_t>(high)) * Int::Pow2(63) +
         static_cast<int64_t>(whole - high * 0x1p63);
}

std::optional<Expr> CombineWhole(Op op, const Expr& a, const Expr& b) {
  if (op == Op::kAdd) return a + b;
  if (op == Op::kSubtract) return a - b;
  if (op == Op::kMultiply && a.Bulk() * b.Bulk() < kWholeLimit) return a * b;
  if (op == Op::kMin) return Min(a, b);
  if (op == Op::kMax) return Max(a, b);
  return std::nullopt;
}

// What `real` comes to in f64, if every step of it is sure to give a whole number.
std::optional<Expr> AsWhole(const Real& real) {
  std::vector<Expr> stack;
  for (const auto& [op, operand, type] : real.steps()) {
    std::optional<Expr> result;
    if (op == Op::kInteger) {
      result = operand;
    } else if (op == Op::kBits && operand.IsConstant()) {
      const double value = DecodeFloat(operand.constant().LowBits(), type);
      if (std::abs(value) < kWholeLimit && std::trunc(value) == value) result = ToInt(value);
    } else if (op > Op::kSqrt) {
      result = CombineWhole(op, stack[stack.size() - 2], stack.back());
      stack.resize(stack.size() - 2);
    }
    if (!result || result->Bulk() >= kWholeLimit) return std::nullopt;
    stack.push_back(RoundedTo(ElementType::kF64, *result));
  }
  return stack.back();
}

// The integers next to a number, which are one and the same if it is whole.
struct Neighbours {
  Expr below;
  Expr above;
};

std::optional<Neighbours> NeighboursOf(const Real& real) {
  if (!real.Variables().empty()) {
    const std::optional<Expr> whole = AsWhole(real);
    return whole ? std::optional(Neighbours{*whole, *whole}) : std::nullopt;
  }
  const double value = std::clamp(real.Evaluate(), -2 * kWholeLimit, 2 * kWholeLimit);
  if (std::isnan(value)) return std::nullopt;
  return Neighbours{ToInt(std::floor(value)), ToInt(std::ceil(value))};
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

Expr FitsFloat(ElementType type, const Number& number) {
  const auto* integer = std::get_if<Expr>(&number);
  if (integer == nullptr) return AsReal(number).Fits(type);
  const FloatFormat format = FormatOf(type);
  if (format.bias() > Int::kMaxExponent) return 1;
  // Halfway from the largest value to the next power of two.
  const Int limit =
      Int::Pow2(format.bias() + 1) - Int::Pow2(format.bias() - format.fraction_bits - 1);
  return All({Less(-limit, *integer), Less(*integer, limit)});
}

std::string DescribeMisfit(std::string_view name, ElementType type, const Number& number) {
  const std::string largest =
      fmt::format("whose largest value is {:g}", DecodeFloat(FormatOf(type).infinity() - 1, type));
  if (std::holds_alternative<Expr>(number) && !IsConstant(number)) {
    return fmt::format("{} does not fit in {}, {}", name, NameOf(type), largest);
  }
  if (!IsConstant(number)) {
    return fmt::format("{} does not fit in {}: it comes out infinite or NaN", name, NameOf(type));
  }
  return fmt::format("{}{}{} does not fit in {}, {}; write inf if infinity is meant", name,
                     name.empty() ? "" : " = ", AsReal(number).Evaluate(), NameOf(type), largest);
}

Expr IsFinite(ElementType type, const Expr& bits) {
  return Less(bits % FormatOf(type).sign(), FormatOf(type).infinity());
}

Expr RoundedTo(ElementType type, const Expr& integer) {
  const int precision = FormatOf(type).fraction_bits + 1;
  const Expr magnitude = Max(integer, -integer);
  Expr rounded = integer;
  for (int exponent = precision;
       exponent <= Int::kMaxExponent && Int::Pow2(exponent) < magnitude.Range().most; ++exponent) {
    const Int unit = Int::Pow2(exponent - precision + 1);
    rounded = Select(Less(magnitude, Int::Pow2(exponent)), rounded,
                     RoundedQuotient(integer, unit) * unit);
  }
  return rounded;
}

std::optional<Expr> CompareExactly(Op op, const Real& a, const Real& b) {
  if (a.Variables().empty() && b.Variables().empty()) return Real::Apply(op, a, b).Evaluate() != 0;
  const std::optional<Neighbours> x = NeighboursOf(a);
  const std::optional<Neighbours> y = NeighboursOf(b);
  if (!x || !y) return std::nullopt;
  if (op == Op::kLess) return Less(x->below, y->above);
  const Expr at_most = LessEqual(x->above, y->below);
  return op == Op::kLessEqual ? at_most : All({at_most, LessEqual(y->above, x->below)});
}

}  // namespace doorbell
