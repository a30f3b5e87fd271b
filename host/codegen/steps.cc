#include "host/codegen/steps.h"

#include <algorithm>

#include "program/argument.h"
#include "program/expr/real.h"

namespace doorbell::codegen {
namespace {

// In the order of Real::Op.
constexpr std::array<std::string_view, Real::kOpNames.size()> kRealOps = {
    "REAL_OF_INTEGER", "REAL_OF_BITS",    "REAL_SQRT", "REAL_ADD", "REAL_SUBTRACT",
    "REAL_MULTIPLY",   "REAL_DIVIDE",     "REAL_MIN",  "REAL_MAX", "REAL_POW",
    "REAL_LESS",       "REAL_LESS_EQUAL", "REAL_EQUAL"};

}  // namespace

Steps::Steps(const Manifest& manifest, size_t entry) {
  for (const Param& param : manifest.entries[entry].params) {
    params_.emplace(param.variable(), params_.size());
  }
  for (const Derived& derived : manifest.derived) derived_.emplace(derived.variable, &derived);
}

void Steps::AddRunParts(const Expr& expr) {
  bool is_whole = true;
  for (const AtomPtr& atom : expr.Atoms()) {
    if (HasCounter(atom)) {
      is_whole = false;
    } else {
      OfAtom(atom);
    }
  }
  if (is_whole) Of(expr);
}

void Steps::StartLaunch() {
  is_in_launch_ = true;
  by_row_[1].clear();
  by_atom_[1].clear();
}

// Adds and multiplies in the order of Expr::Evaluate, so that the same partial results overflow.
int Steps::Of(const Expr& expr) {
  int sum = expr.constant() != 0 || expr.IsConstant() ? Constant(expr.constant()) : -1;
  for (const Term& term : expr.terms()) {
    int product = term.coefficient != 1 ? Constant(term.coefficient) : -1;
    for (const AtomPtr& factor : term.factors) {
      const int value = OfAtom(factor);
      product = product < 0 ? value : Add("MULTIPLY", product, value);
    }
    sum = sum < 0 ? product : Add("ADD", sum, product);
  }
  return sum;
}

int Steps::Add(std::string_view op, int a, int b, int c, Int constant) {
  const std::string row = fmt::format("{{RT_{}, {}, {}, {}, {}}}", op, a, b, c, Literal(constant));
  if (const auto found = by_row_[0].find(row); found != by_row_[0].end()) return found->second;
  const auto [step, is_new] = by_row_[is_in_launch_].emplace(row, rows_.size());
  if (is_new) rows_.push_back(row);
  return step->second;
}

int Steps::OfAtom(const AtomPtr& atom) {
  for (const auto& known : by_atom_) {
    if (const auto found = known.find(atom); found != known.end()) return found->second;
  }
  const int step = Compute(atom);
  by_atom_[is_in_launch_].emplace(atom, step);
  return step;
}

int Steps::Compute(const AtomPtr& atom) {
  std::vector<int> operands;
  for (const Expr& operand : atom->operands) operands.push_back(Of(operand));
  switch (atom->kind) {
    case Atom::Kind::kQuotient:
      return Add("QUOTIENT", operands[0], operands[1]);
    case Atom::Kind::kRemainder: {
      const int whole = Add("MULTIPLY", Add("QUOTIENT", operands[0], operands[1]), operands[1]);
      return Add("ADD", operands[0], Add("MULTIPLY", whole, Constant(-1)));
    }
    case Atom::Kind::kIsNegative:
      return Add("IS_NEGATIVE", operands[0]);
    case Atom::Kind::kIsZero:
      return Add("IS_ZERO", operands[0]);
    case Atom::Kind::kSelect:
      return Add("SELECT", operands[0], operands[1], operands[2]);
    case Atom::Kind::kAll: {
      const int no = Constant(0);
      int all = Constant(1);
      for (const int operand : operands) all = Add("SELECT", operand, all, no);
      return all;
    }
    case Atom::Kind::kVariable:
      break;
  }
  const Variable variable(atom);
  if (params_.contains(variable)) return Add("PARAM", params_.at(variable));
  if (derived_.contains(variable)) return OfDerived(*derived_.at(variable));
  if (const auto depth = variable.repeat_depth()) return Add("COUNTER", static_cast<int>(*depth));
  throw std::logic_error("an entry depends on " + variable.name() + ", which it is not given");
}

int Steps::OfDerived(const Derived& derived) {
  std::vector<int> stack;
  for (const auto& [op, operand, type] : derived.formula.steps()) {
    const std::string_view name = kRealOps[static_cast<size_t>(op)];
    if (op < Real::Op::kSqrt) {
      stack.push_back(Add(name, Of(operand), static_cast<int>(type)));
      continue;
    }
    const int right = stack.back();
    if (op != Real::Op::kSqrt) stack.pop_back();
    stack.back() = Add(name, stack.back(), right);
  }
  return Add("ROUND", stack.back(), static_cast<int>(derived.type));
}

// Call this in the order of Expr::Atoms, which gives operands first. Their answers are then known.
bool Steps::HasCounter(const AtomPtr& atom) {
  bool& has = has_counter_[atom];
  has = atom->kind == Atom::Kind::kVariable && IsRepeatCounter(Variable(atom));
  for (const Expr& operand : atom->operands) {
    for (const Term& term : operand.terms()) {
      has |=
          std::ranges::any_of(term.factors, [&](const AtomPtr& a) { return has_counter_.at(a); });
    }
  }
  return has;
}

}  // namespace doorbell::codegen
