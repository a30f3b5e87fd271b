#include "verify/exec/division.h"

#include <bit>
#include <cmath>

#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Op;

float AsFloat(Int bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits.LowBits())); }

// `of` applied to each case of `value`.
template <typename Function>
Expr ByCase(const Variable& cases, const Expr& value, Function of) {
  Expr result = of(value.Substitute({{cases, 0}}));
  if (cases.range().most == 1) {
    return result + Expr(cases) * (of(value.Substitute({{cases, 1}})) - result);
  }
  for (Int i = 1; i <= cases.range().most; i += 1) {
    result = Select(Equal(cases, i), of(value.Substitute({{cases, i}})), result);
  }
  return result;
}

}  // namespace

std::optional<Expr> Division::Convert(const sass::Instruction& in, const Expr& source) {
  if (in.b.negated || in.b.absolute || in.b.part != 0) return std::nullopt;
  if (in.op == Op::kI2f && source.IsConstant() && in.to == sass::kF32 && in.rounding == sass::kUp &&
      sass::BytesOfInteger(in.from) == 4) {
    const Int integer =
        (in.from == sass::kSigned32 ? WrappedSigned : Wrapped)(source, 32).constant();
    auto value = static_cast<float>(integer.ToDouble());
    if (value < integer.ToDouble()) value = std::nextafter(value, INFINITY);
    const Expr bits = std::bit_cast<int32_t>(value);
    converted_[bits] = integer;
    return bits;
  }
  if (in.op == Op::kMufu && in.mufu == sass::kRcp && in.from == 0) {
    const auto found = converted_.find(source);
    if (found == converted_.end() || found->second <= 0) return std::nullopt;
    const Variable cases = *cases_.insert(opaque_.Make({0, 2}, SharedBy::kAll)).first;
    divisors_[cases] = found->second;
    return Expr(cases) + (std::bit_cast<int32_t>(1 / AsFloat(source.constant())) - 1);
  }
  const std::optional<Variable> cases = OnlyCases(source);
  if (in.op != Op::kF2i || !cases || in.from != sass::kF32 || in.to != sass::kUnsigned32 ||
      in.rounding != sass::kTowardZero) {
    return std::nullopt;
  }
  return ByCase(*cases, source, [](const Expr& bits) -> Expr {
    const double value = AsFloat(bits.constant());
    return value > 0 ? static_cast<uint32_t>(std::min<double>(value, UINT32_MAX)) : 0;
  });
}

std::optional<Expr> Division::Estimate(const Expr& a, const Expr& b) {
  for (const auto& [multiplier, x] : {std::pair(a, b), {b, a}}) {
    for (const auto& [cases, divisor] : divisors_) {
      if (x.IsConstant() || OnlyCases(x) ||
          (!multiplier.IsConstant() && OnlyCases(multiplier) != cases)) {
        continue;
      }
      bool is_close = true;
      for (Int i = 0; i <= cases.range().most; i += 1) {
        is_close &= Interval{0, divisor}.Contains(Int::Pow2(32) -
                                                  multiplier.Evaluate({{cases, i}}) * divisor);
      }
      if (!is_close) continue;
      return x / divisor - *cases_.insert(opaque_.Make({0, 1}, SharedBy::kAll, {x})).first;
    }
  }
  return std::nullopt;
}

Expr Division::Simplified(const Expr& value) const {
  if (cases_.empty()) return value;
  Expr simpler = value;
  for (const Variable& variable : value.Variables()) {
    if (cases_.contains(variable)) {
      simpler = ByCase(variable, simpler, [](const Expr& e) { return Reduced(e, 32); });
    }
  }
  return simpler;
}

std::optional<Variable> Division::OnlyCases(const Expr& value) const {
  const std::set<Variable> variables = value.Variables();
  return variables.size() == 1 && divisors_.contains(*variables.begin())
             ? std::optional(*variables.begin())
             : std::nullopt;
}

}  // namespace doorbell::verify
