#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/element_type.h"
#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell {

// A float that depends on params or loop variables. It is computed in f64, and no proof looks
// inside it.
class Real {
 public:
  // A comparison gives 1 or 0.
  enum class Op {
    kInteger,
    kBits,
    kSqrt,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kMin,
    kMax,
    kPow,
    kLess,
    kLessEqual,
    kEqual,
  };
  static constexpr std::array<std::string_view, 13> kOpNames = {
      "integer", "bits", "sqrt", "+", "-", "*", "/", "min", "max", "pow", "<", "<=", "=="};
  static constexpr size_t kStepLimit = 1024;

  // Of a stack machine. The first two kinds push `operand`.
  struct Step {
    Op op;
    Expr operand;
    ElementType type = ElementType::kF64;  // Of kBits.

    friend bool operator==(const Step&, const Step&) = default;
  };

  template <std::floating_point T>
  Real(T constant)  // NOLINT(google-explicit-constructor)
      : Real(OfConstant(constant)) {}
  explicit Real(const Expr& integer) : steps_{{Op::kInteger, integer}} {}
  // Throws Error unless the steps leave one value.
  explicit Real(std::vector<Step> steps);
  static Real Apply(Op op, const Real& a, const Real& b);

  const std::vector<Step>& steps() const { return steps_; }
  std::set<Variable> Variables() const;
  Real Substitute(const Substitution& replacements) const;
  double Evaluate(const Assignment& values = {}) const;
  // The bits of the nearest `type`. For an integer type, whether it is not 0.
  Int EvaluateAs(ElementType type, const Assignment& values = {}) const;
  // Whether the nearest value of a float type is finite, or else was meant not to be: an infinity
  // or a NaN must come from an operand that is one, not from overflow, rounding or a division by 0.
  bool Fits(ElementType type, const Assignment& values = {}) const;

  friend bool operator==(const Real&, const Real&) = default;

 private:
  static Real OfConstant(double constant);

  std::vector<Step> steps_;
};

inline Real operator+(const Real& a, const Real& b) { return Real::Apply(Real::Op::kAdd, a, b); }
inline Real operator-(const Real& a, const Real& b) {
  return Real::Apply(Real::Op::kSubtract, a, b);
}
inline Real operator*(const Real& a, const Real& b) {
  return Real::Apply(Real::Op::kMultiply, a, b);
}
inline Real operator/(const Real& a, const Real& b) { return Real::Apply(Real::Op::kDivide, a, b); }
inline Real operator-(const Real& a) { return a * -1.0; }
inline Real Pow(const Real& a, const Real& b) { return Real::Apply(Real::Op::kPow, a, b); }
Real Sqrt(const Real& a);

}  // namespace doorbell
