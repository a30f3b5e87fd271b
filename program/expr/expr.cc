// The representation of Expr, and what can be read off it. expr_ops.cc builds new ones.
#include "program/expr/expr.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "base/diagnostic.h"
#include "program/expr/atom_table.h"
#include "program/expr/polynomials.h"
#include "program/expr/work_limit.h"

namespace doorbell {
namespace {

constexpr size_t kMaxTerms = 1024;
constexpr size_t kMaxDegree = 128;
constexpr int64_t kWordValues = int64_t{1} << 32;
// Below this bulk, neither a range nor its width can overflow.
constexpr double kSafeBulk = 0x1p125;
// Below this one, `*` multiplies out.
constexpr double kUnsealedBulk = 0x1p110;

bool FactorsPrecede(const Term& a, const Term& b) {
  return std::ranges::lexicographical_compare(a.factors, b.factors, AtomPrecedes);
}

Interval Product(const Interval& a, const Interval& b) {
  const auto [least, most] =
      std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
  return {least, most};
}

Interval RangeOfTerms(const Expr& expr) {
  Interval sum{expr.constant(), expr.constant()};
  for (const Term& term : expr.terms()) {
    Interval product{term.coefficient, term.coefficient};
    for (const AtomPtr& factor : term.factors) product = Product(product, factor->range);
    sum = {sum.least + product.least, sum.most + product.most};
  }
  return sum;
}

Int Width(const Interval& range) { return range.most - range.least; }

// Unlike `*`, it seals nothing, so terms can cancel.
Expr Scaled(const Expr& expr, Int multiple) {
  std::vector<Term> terms = expr.terms();
  for (Term& term : terms) term.coefficient *= multiple;
  return {expr.constant() * multiple, std::move(terms)};
}

// The divisor, if the term is a multiple of a quotient by a constant.
std::optional<Int> ConstantDivisorIn(const Term& term) {
  const Atom& atom = *term.factors[0];
  const bool divides = term.factors.size() == 1 && atom.kind == Atom::Kind::kQuotient &&
                       atom.operands[1].IsConstant();
  return divides ? std::optional(atom.operands[1].constant()) : std::nullopt;
}

bool MentionsLastTerm(const Expr& a, const Expr& b) {
  return std::ranges::count(a.terms(), b.terms().back().factors, &Term::factors) > 0;
}

// The ways to read `term` as k * m * (x / m), each as x and m. In the digit y / 8 - 4 * (y / 32),
// x is y / 8, so the other terms of `sum` suggest some.
std::vector<std::pair<Expr, Int>> DivisionsIn(const Term& term, const Expr& sum) {
  const std::optional<Int> divisor = ConstantDivisorIn(term);
  if (!divisor) return {};
  const Expr& dividend = term.factors[0]->operands[0];
  std::vector<std::pair<Expr, Int>> divisions;
  for (const Term& other : sum.terms()) {
    const std::optional<Int> first = ConstantDivisorIn(other);
    if (!first || *first >= *divisor || *divisor % *first != 0) continue;
    const Int m = *divisor / *first;
    const Int multiple = term.coefficient / m;
    if (term.coefficient % m == 0 && (multiple < 0) != (other.coefficient < 0) &&
        std::ranges::count(divisions, m, &std::pair<Expr, Int>::second) == 0 &&
        MentionsLastTerm(dividend, other.factors[0]->operands[0])) {
      divisions.emplace_back(dividend / *first, m);
    }
  }
  if (term.coefficient % *divisor == 0) {
    divisions.emplace_back(dividend, *divisor);
  } else if (term.coefficient % kWordValues == 0 && *divisor % kWordValues == 0) {
    // The wrap of a word that has a quotient in it.
    divisions.emplace_back(dividend / (*divisor / kWordValues), kWordValues);
  }
  return divisions;
}

// Of a % b, given the ranges of a and of b >= 0.
Interval RangeOfOpenRemainder(const Interval& a, const Interval& b) {
  const Interval below{0, std::max<Int>(b.most - 1, 0)};
  if (b.least == 0) {
    return {std::min<Int>(a.least, 0), a.least >= 0 ? a.most : std::max(a.most, below.most)};
  }
  return a.least >= 0 ? Interval{0, std::min(a.most, below.most)} : below;
}

// The quotients that are multiplied by something other than a constant, the outermost first.
std::vector<AtomPtr> QuotientsInProducts(const Expr& expr) {
  std::vector<AtomPtr> quotients;
  for (const Term& term : expr.terms()) {
    for (const AtomPtr& factor : term.factors) {
      if (factor->kind == Atom::Kind::kQuotient && term.factors.size() > 1) {
        quotients.push_back(factor);
      }
    }
  }
  std::sort(quotients.rbegin(), quotients.rend(), AtomPrecedes);
  quotients.erase(std::unique(quotients.begin(), quotients.end()), quotients.end());
  return quotients;
}

// A range for `expr` as k * (a % b) and a rest with fewer terms, where k or b is no constant.
std::optional<Interval> RangeByRemainder(const Expr& expr, const AtomPtr& quotient) {
  const Expr& a = quotient->operands[0];
  const Expr& b = quotient->operands[1];
  Expr k = WholePart(-CofactorOf(expr, quotient), b);
  // A remainder is mostly added and not taken away, so the other terms are the quotient's own.
  std::vector<Term> added = k.terms();
  std::erase_if(added, [](const Term& term) { return term.coefficient < 0; });
  if (Expr part(std::max<Int>(k.constant(), 0), std::move(added)); !part.Is(0)) k = part;
  const Expr taken = Expr(0, {{1, {quotient}}});
  if (k.Is(0) || k.Bulk() * (a.Bulk() + b.Bulk() * taken.Bulk()) >= kUnsealedBulk) {
    return std::nullopt;
  }
  const Expr rest = expr - k * (a - b * taken);
  const Interval divisor = b.Range();
  if (rest.terms().size() >= expr.terms().size() || divisor.least < 0) return std::nullopt;
  const Interval product = Product(k.Range(), RangeOfOpenRemainder(a.Range(), divisor));
  const Interval others = rest.Range();
  return Interval{others.least + product.least, others.most + product.most};
}

}  // namespace

Variable::Variable(std::string name, Interval range, std::optional<size_t> repeat_depth) {
  if (range.least > range.most) throw std::logic_error("variable " + name + " has no values");
  atom_ = InternAtom({.name = std::move(name), .range = range, .repeat_depth = repeat_depth});
}

const std::string& Variable::name() const { return atom_->name; }
const Interval& Variable::range() const { return atom_->range; }
std::optional<size_t> Variable::repeat_depth() const { return atom_->repeat_depth; }
bool operator<(const Variable& a, const Variable& b) { return AtomPrecedes(a.atom_, b.atom_); }

Expr::Expr(const Variable& variable)
    : Expr(variable.range().least == variable.range().most ? Expr(variable.range().least)
                                                           : Expr(0, {{1, {variable.atom()}}})) {}

Expr::Expr(Int constant, std::vector<Term> terms) : constant_(constant) {
  WorkLimit::Spend(terms.size());
  for (Term& term : terms) {
    if (term.factors.size() > kMaxDegree) throw LimitError("an expression has too many factors");
    std::sort(term.factors.begin(), term.factors.end(), AtomPrecedes);
  }
  std::sort(terms.begin(), terms.end(), FactorsPrecede);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.empty()) {
      constant_ += term.coefficient;
    } else if (!merged.empty() && merged.back().factors == term.factors) {
      merged.back().coefficient += term.coefficient;
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.size() > kMaxTerms) {
    throw LimitError(fmt::format("an expression has more than {} terms", kMaxTerms));
  }
  if (!merged.empty()) terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
}

const std::vector<Term>& Expr::terms() const {
  static const std::vector<Term> kNone;
  return terms_ ? *terms_ : kNone;
}

const Atom* Expr::AsAtom() const {
  if (constant_ != 0 || terms().size() != 1) return nullptr;
  const Term& term = terms()[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
}

bool Expr::IsAffine() const {
  return std::ranges::all_of(terms(), [](const Term& term) {
    return term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::kVariable;
  });
}

Int Expr::CoefficientOf(const Variable& variable) const {
  for (const Term& term : terms()) {
    if (term.factors.size() == 1 && term.factors[0] == variable.atom()) return term.coefficient;
  }
  return 0;
}

Interval Expr::Range() const {
  // Term by term, x - m * (x / m) looks as wide as x. So wherever it helps, replace k * m * (x / m)
  // by k * x less k times a remainder.
  Expr rest = *this;
  Interval remainders;
  Interval best = RangeOfTerms(rest);
  for (auto term = terms().rbegin(); term != terms().rend(); ++term) {
    for (const auto& [x, divisor] : DivisionsIn(*term, rest)) {
      const Int multiple = term->coefficient / divisor;
      const double added = (x.Bulk() + divisor.ToDouble()) * Abs(multiple).ToDouble();
      if (Bulk() + rest.Bulk() + added >= kSafeBulk) continue;
      const Expr replaced = rest - Expr(0, {*term}) + Scaled(x, multiple);
      const Int reach = -multiple * (divisor - 1);
      const Interval slack{remainders.least + std::min<Int>(reach, 0),
                           remainders.most + std::max<Int>(reach, 0)};
      const Interval inner = RangeOfTerms(replaced);
      const Interval candidate{inner.least + slack.least, inner.most + slack.most};
      if (Width(candidate) >= Width(best)) continue;
      rest = replaced;
      remainders = slack;
      best = {std::max(best.least, candidate.least), std::min(best.most, candidate.most)};
      break;
    }
  }
  for (const AtomPtr& quotient : QuotientsInProducts(*this)) {
    if (Bulk() >= kUnsealedBulk) break;
    if (const std::optional<Interval> other = RangeByRemainder(*this, quotient)) {
      return {std::max(best.least, other->least), std::min(best.most, other->most)};
    }
  }
  return best;
}

double Expr::Bulk() const {
  double sum = std::abs(constant_.ToDouble());
  for (const Term& term : terms()) {
    double product = std::abs(term.coefficient.ToDouble());
    for (const AtomPtr& factor : term.factors) {
      product *= std::max(-factor->range.least, factor->range.most).ToDouble();
    }
    sum += product;
  }
  return sum;
}

Int Expr::CommonDivisor() const {
  Int divisor = Abs(constant_);
  for (const Term& term : terms()) divisor = Gcd(divisor, term.coefficient);
  return divisor;
}

std::vector<AtomPtr> Expr::Atoms() const {
  std::vector<AtomPtr> atoms;
  std::unordered_set<const Atom*> seen;
  const std::function<void(const Expr&)> visit = [&](const Expr& expr) {
    for (const Term& term : expr.terms()) {
      for (const AtomPtr& factor : term.factors) {
        if (!seen.insert(factor.get()).second) continue;
        for (const Expr& operand : factor->operands) visit(operand);
        atoms.push_back(factor);
      }
    }
  };
  visit(*this);
  return atoms;
}

std::set<Variable> Expr::Variables() const {
  std::set<Variable> variables;
  for (const AtomPtr& atom : Atoms()) {
    if (atom->kind == Atom::Kind::kVariable) variables.emplace(atom);
  }
  return variables;
}

Int Expr::Evaluate(const Assignment& values) const {
  if (IsConstant()) return constant_;
  const auto given = [&](const AtomPtr& variable) {
    const auto found = values.find(Variable(variable));
    return found == values.end() ? variable->range.least : found->second;
  };
  // Most are, and emission evaluates millions.
  if (IsAffine()) {
    Int sum = constant_;
    for (const Term& term : terms()) sum += term.coefficient * given(term.factors[0]);
    return sum;
  }
  std::unordered_map<const Atom*, Int> known;
  const auto value_of = [&](const Expr& expr) {
    Int sum = expr.constant();
    for (const Term& term : expr.terms()) {
      Int product = term.coefficient;
      for (const AtomPtr& factor : term.factors) product *= known.at(factor.get());
      sum += product;
    }
    return sum;
  };
  const auto evaluate = [&](const AtomPtr& atom) -> Int {
    const auto operand = [&](size_t i) { return value_of(atom->operands[i]); };
    switch (atom->kind) {
      case Atom::Kind::kVariable:
        return given(atom);
      case Atom::Kind::kQuotient:
        return operand(1) == 0 ? 0 : operand(0) / operand(1);
      case Atom::Kind::kRemainder:
        return operand(1) == 0 ? operand(0) : operand(0) % operand(1);
      case Atom::Kind::kIsNegative:
        return operand(0) < 0;
      case Atom::Kind::kIsZero:
        return operand(0) == 0;
      case Atom::Kind::kAll:
        return std::ranges::all_of(atom->operands, [&](const Expr& e) { return value_of(e) != 0; });
      case Atom::Kind::kSelect:
        return operand(operand(0) != 0 ? 1 : 2);
    }
    __builtin_unreachable();
  };
  for (const AtomPtr& atom : Atoms()) known.emplace(atom.get(), evaluate(atom));
  return value_of(*this);
}

Expr operator-(const Expr& a) { return Scaled(a, -1); }

bool operator==(const Expr& a, const Expr& b) {
  return a.constant_ == b.constant_ && (a.terms_ == b.terms_ || a.terms() == b.terms());
}

bool Precedes(const Expr& a, const Expr& b) {
  if (a.constant_ != b.constant_) return a.constant_ < b.constant_;
  return std::ranges::lexicographical_compare(
      a.terms(), b.terms(), [](const Term& x, const Term& y) {
        return x.factors == y.factors ? x.coefficient < y.coefficient : FactorsPrecede(x, y);
      });
}

}  // namespace doorbell
