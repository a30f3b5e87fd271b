#include "program/expr/real.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/diagnostic.h"
#include "base/floats.h"

namespace doorbell {
namespace {

using Op = Real::Op;

double Combine(Op op, double a, double b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return a / b;
    case Op::kMin:
      return std::fmin(a, b);
    case Op::kMax:
      return std::fmax(a, b);
    case Op::kPow:
      return std::pow(a, b);
    case Op::kLess:
      return a < b;
    case Op::kLessEqual:
      return a <= b;
    default:
      return a == b;
  }
}

}  // namespace

Real::Real(std::vector<Step> steps) : steps_(std::move(steps)) {
  if (steps_.size() > kStepLimit) {
    throw LimitError(fmt::format("a float expression has more than {} parts", kStepLimit));
  }
  int height = 0;
  for (const Step& step : steps_) {
    height += step.op < Op::kSqrt ? 1 : step.op == Op::kSqrt ? 0 : -1;
    if (height < 1 || !IsFloat(step.type)) throw Error("a float expression is malformed", "VALUE");
  }
  if (height != 1) throw Error("a float expression is malformed", "VALUE");
}

Real Real::OfConstant(double constant) {
  return Real(std::vector<Step>{{Op::kBits, std::bit_cast<uint64_t>(constant)}});
}

Real Real::Apply(Op op, const Real& a, const Real& b) {
  std::vector<Step> steps = a.steps_;
  steps.insert(steps.end(), b.steps_.begin(), b.steps_.end());
  steps.push_back({op});
  return Real(std::move(steps));
}

Real Sqrt(const Real& a) {
  std::vector<Real::Step> steps = a.steps();
  steps.push_back({Op::kSqrt});
  return Real(std::move(steps));
}

std::set<Variable> Real::Variables() const {
  std::set<Variable> variables;
  for (const Step& step : steps_) variables.merge(step.operand.Variables());
  return variables;
}

Real Real::Substitute(const Substitution& replacements) const {
  Real copy = *this;
  for (Step& step : copy.steps_) step.operand = step.operand.Substitute(replacements);
  return copy;
}

double Real::Evaluate(const Assignment& values) const {
  std::vector<double> stack;
  for (const Step& step : steps_) {
    if (step.op == Op::kInteger) {
      stack.push_back(step.operand.Evaluate(values).ToDouble());
    } else if (step.op == Op::kBits) {
      stack.push_back(DecodeFloat(step.operand.Evaluate(values).LowBits(), step.type));
    } else if (step.op == Op::kSqrt) {
      stack.back() = std::sqrt(stack.back());
    } else {
      const double right = stack.back();
      stack.pop_back();
      stack.back() = Combine(step.op, stack.back(), right);
    }
  }
  return stack.back();
}

Int Real::EvaluateAs(ElementType type, const Assignment& values) const {
  const double value = Evaluate(values);
  return IsFloat(type) ? Int(EncodeFloat(value, type)) : Int(value != 0);
}

bool Real::Fits(ElementType type, const Assignment& values) const {
  const double value = Evaluate(values);
  if (std::isfinite(value)) return std::isfinite(DecodeFloat(EncodeFloat(value, type), type));
  return std::ranges::any_of(steps_, [&](const Step& step) {
    return step.op == Op::kBits &&
           !std::isfinite(DecodeFloat(step.operand.Evaluate(values).LowBits(), step.type));
  });
}

}  // namespace doorbell
