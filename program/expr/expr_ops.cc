// The operations on Expr, each of which simplifies as it builds.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/expr/atom_table.h"
#include "program/expr/expr.h"
#include "program/expr/polynomials.h"

namespace doorbell {
namespace {

using Kind = Atom::Kind;

// Nothing is multiplied out to this bulk, which leaves sums room below Int's limit.
constexpr double kBulkLimit = 0x1p112;
// A remainder is left open, as x - m * (x / m), only below these limits. What is made from an open
// one may seem to range as wide as x, so each round of a hash would seem wider than the last. The
// second limit is for a remainder that already seems so.
constexpr double kOpenBulkLimit = 0x1p60;
constexpr double kLooseRangeLimit = 0x1p40;
constexpr size_t kOpenDegreeLimit = 4;

double Magnitude(const Interval& range) { return std::max(-range.least, range.most).ToDouble(); }

Expr OfAtom(AtomPtr atom) { return {0, {{1, {std::move(atom)}}}}; }

Expr Unsettled(Kind kind, std::vector<Expr> operands, Interval range) {
  return OfAtom(InternAtom({.kind = kind, .operands = std::move(operands), .range = range}));
}

Expr Make(Kind kind, std::vector<Expr> operands, Interval range) {
  return range.least == range.most ? range.least : Unsettled(kind, std::move(operands), range);
}

Expr IsNegative(const Expr& value) {
  const Interval range = value.Range();
  return Make(Kind::kIsNegative, {value}, {range.most < 0, range.least < 0});
}

Expr IsZero(const Expr& value) {
  if (value.IsConstant()) return value.Is(0);
  return Make(Kind::kIsZero, {value}, {0, value.Range().Contains(0)});
}

Expr Truth(const Expr& value) {
  const Interval range = value.Range();
  return range.least >= 0 && range.most <= 1 ? value : 1 - IsZero(value);
}

// A comparison narrows what differs from its operand by a constant, so that a clamp has its range.
Interval RangeWhere(const Expr& truth, const Expr& value) {
  const Interval whole = value.Range();
  const Expr inverse = 1 - truth;
  const Atom* test = truth.AsAtom() != nullptr ? truth.AsAtom() : inverse.AsAtom();
  if (test == nullptr || test->kind != Kind::kIsNegative) return whole;
  const Expr not_negative = truth.AsAtom() != nullptr ? -1 - test->operands[0] : test->operands[0];
  Interval narrowed = whole;
  if (const Expr least = value - not_negative; least.IsConstant()) {
    narrowed.least = std::max(whole.least, least.constant());
  } else if (const Expr most = value + not_negative; most.IsConstant()) {
    narrowed.most = std::min(whole.most, most.constant());
  }
  return narrowed.least <= narrowed.most ? narrowed : whole;
}

Expr DivideByPositive(const Expr& dividend, Int divisor) {
  // Whole multiples leave the quotient, so dividends that differ by them share one atom.
  std::vector<Term> whole_terms;
  std::vector<Term> rest_terms;
  Int common = divisor;
  for (const Term& term : dividend.terms()) {
    if (term.coefficient % divisor == 0) {
      whole_terms.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest_terms.push_back(term);
      common = Gcd(common, term.coefficient);
    }
  }
  Expr whole(dividend.constant() / divisor, std::move(whole_terms));
  if (rest_terms.empty()) return whole;
  for (Term& term : rest_terms) term.coefficient = term.coefficient / common;
  const Expr rest(dividend.constant() % divisor / common, std::move(rest_terms));
  divisor = divisor / common;

  const Interval range = rest.Range();
  const Interval quotients{range.least / divisor, range.most / divisor};
  const Term& last = rest.terms().back();
  const Atom& inner = *last.factors[0];
  if (rest.terms().size() == 1 && last.factors.size() == 1 && inner.kind != Kind::kVariable &&
      inner.range.most == inner.range.least + 1) {
    // A sign or a carry has two values, and a line through both quotients needs no new atom.
    const auto at = [&](Int value) {
      return (rest.constant() + last.coefficient * value) / divisor;
    };
    const auto [low, high] = inner.range;
    return whole + at(low) + (OfAtom(last.factors[0]) - low) * (at(high) - at(low));
  }
  if (quotients.least != quotients.most && last.coefficient == 1 && last.factors.size() == 1 &&
      inner.kind == Kind::kQuotient && inner.operands[1].IsConstant()) {
    // (x / k + y) / m = (x + k * y) / (k * m)
    const Int k = inner.operands[1].constant();
    if (std::max(rest.Bulk(), divisor.ToDouble()) * k.ToDouble() < kBulkLimit) {
      return whole +
             DivideByPositive(inner.operands[0] + (rest - Expr(0, {last})) * k, k * divisor);
    }
  }
  return whole + Make(Kind::kQuotient, {rest, divisor}, quotients);
}

Expr Quotient(const Expr& a, const Expr& b) {
  if (b.IsConstant()) {
    if (b.Is(0)) return 0;
    return DivideByPositive(b.constant() < 0 ? -a : a, Abs(b.constant()));
  }
  const Interval top = a.Range();
  const Interval bottom = b.Range();
  if (bottom.least > 0) {
    if (top.least >= 0 && top.most < bottom.least) return 0;
    if (Expr whole = WholePart(a, b); whole * b == a) return whole;
  }
  const Int reach = CeilDiv(std::max(-top.least, top.most), std::max<Int>(bottom.least, 1));
  return Make(Kind::kQuotient, {a, b}, {top.least >= 0 && bottom.least >= 0 ? 0 : -reach, reach});
}

Interval RangeOfRemainder(const Interval& whole, const Interval& divisor) {
  const Interval range{std::min<Int>(divisor.least + 1, 0), std::max<Int>(divisor.most - 1, 0)};
  if (!divisor.Contains(0)) return range;
  return {std::min(range.least, whole.least), std::max(range.most, whole.most)};
}

Expr WithoutMultiples(const Expr& a, Int divisor) {
  std::vector<Term> terms = a.terms();
  std::erase_if(terms, [&](const Term& term) { return term.coefficient % divisor == 0; });
  return {a.constant() % divisor, std::move(terms)};
}

Expr Remainder(const Expr& dividend, const Expr& b) {
  if (b.Is(0)) return dividend;
  const Expr a = b.IsConstant() ? WithoutMultiples(dividend, b.constant()) : dividend;
  const Interval whole = a.Range();
  if (b.IsConstant() && whole.least / b.constant() == whole.most / b.constant()) {
    return a - whole.least / b.constant() * b.constant();
  }
  const Interval range = RangeOfRemainder(whole, b.Range());
  const bool is_of_low_degree = std::ranges::all_of(
      a.terms(), [](const Term& term) { return term.factors.size() <= kOpenDegreeLimit; });
  if (is_of_low_degree && a.Bulk() * (b.IsConstant() ? 1 : b.Bulk()) < kOpenBulkLimit) {
    Expr open = a - b * Quotient(a, b);
    if (open.Bulk() < kLooseRangeLimit ||
        Magnitude(open.Range()) <= std::max(Magnitude(range), kLooseRangeLimit)) {
      return open;
    }
  }
  return Make(Kind::kRemainder, {a, b}, range);
}

// The same value with one atom in it, if that has less bulk. `range` must hold the value.
Expr Sealed(const Expr& value, const Interval& range) {
  const double least = range.least.ToDouble();
  const double sealed_bulk = std::abs(least) + (range.most.ToDouble() - least);
  if (value.IsConstant() || value.Bulk() <= sealed_bulk) return value;
  const Int span = range.most - range.least;
  return range.least + Make(Kind::kRemainder, {value - range.least, span + 1}, {0, span});
}

Expr MultipliedOut(const Expr& a, const Expr& b) {
  std::vector<Term> terms;
  for (const Term& y : b.terms()) terms.push_back({a.constant() * y.coefficient, y.factors});
  for (const Term& x : a.terms()) {
    terms.push_back({x.coefficient * b.constant(), x.factors});
    for (const Term& y : b.terms()) {
      Term& product = terms.emplace_back(Term{x.coefficient * y.coefficient, x.factors});
      product.factors.insert(product.factors.end(), y.factors.begin(), y.factors.end());
    }
  }
  return {a.constant() * b.constant(), std::move(terms)};
}

Expr Rebuild(Kind kind, const std::vector<Expr>& operands) {
  switch (kind) {
    case Kind::kQuotient:
      return Quotient(operands[0], operands[1]);
    case Kind::kRemainder:
      return Remainder(operands[0], operands[1]);
    case Kind::kIsNegative:
      return IsNegative(operands[0]);
    case Kind::kIsZero:
      return IsZero(operands[0]);
    case Kind::kAll:
      return All(operands);
    default:
      return Select(operands[0], operands[1], operands[2]);
  }
}

// Works from the top down, so that a choice which is settled costs only the side that is taken.
class Rewriter {
 public:
  explicit Rewriter(const Substitution& replacements,
                    std::optional<std::pair<Expr, bool>> choice = {})
      : replacements_(replacements), choice_(std::move(choice)) {}

  Expr operator()(const Expr& expr) {
    const auto changes = [&](const Term& term) {
      return std::ranges::any_of(term.factors, [&](auto& f) { return Changed(f).has_value(); });
    };
    if (std::ranges::none_of(expr.terms(), changes)) return expr;
    std::vector<Term> terms;
    for (const Term& term : expr.terms()) {
      const Expr product = Product(term);
      terms.push_back({product.constant(), {}});
      terms.insert(terms.end(), product.terms().begin(), product.terms().end());
    }
    return {expr.constant(), std::move(terms)};
  }

 private:
  Expr Product(const Term& term) {
    std::vector<Expr> factors;
    double bulk = Abs(term.coefficient).ToDouble();
    for (const AtomPtr& factor : term.factors) {
      const std::optional<Expr>& changed = Changed(factor);
      bulk *= std::max(factors.emplace_back(changed ? *changed : OfAtom(factor)).Bulk(), 1.0);
    }
    Expr product = term.coefficient;
    for (size_t i = 0; i < factors.size(); ++i) {
      // An atom that is rebuilt may seem to range far wider than it is known to.
      product = MultipliedOut(
          product, bulk < kBulkLimit ? factors[i] : Sealed(factors[i], term.factors[i]->range));
    }
    return product;
  }

  const std::optional<Expr>& Changed(const AtomPtr& atom) {
    if (const auto found = known_.find(atom.get()); found != known_.end()) return found->second;
    return known_.emplace(atom.get(), Rewrite(atom)).first->second;
  }

  std::optional<Expr> Rewrite(const AtomPtr& atom) {
    if (atom->kind == Kind::kVariable) {
      const auto found = replacements_.find(Variable(atom));
      return found == replacements_.end() ? std::nullopt : std::optional(found->second);
    }
    if (choice_ && atom->kind == Kind::kSelect && atom->operands[0] == choice_->first) {
      return (*this)(atom->operands[choice_->second ? 1 : 2]);
    }
    std::vector<Expr> operands;
    for (const Expr& operand : atom->operands) {
      operands.push_back((*this)(operand));
      if (atom->kind == Kind::kSelect && operands[0].IsConstant()) {
        return (*this)(atom->operands[operands[0].Is(0) ? 2 : 1]);
      }
    }
    return operands == atom->operands ? std::nullopt : std::optional(Rebuild(atom->kind, operands));
  }

  const Substitution& replacements_;
  std::optional<std::pair<Expr, bool>> choice_;
  std::unordered_map<const Atom*, std::optional<Expr>> known_;
};

}  // namespace

Expr Expr::Substitute(const Substitution& replacements) const {
  return replacements.empty() ? *this : Rewriter(replacements)(*this);
}

Expr Expr::Choosing(const Expr& condition, bool truth) const {
  return Rewriter({}, {{condition, truth}})(*this);
}

Expr operator+(const Expr& a, const Expr& b) {
  std::vector<Term> terms = a.terms();
  terms.insert(terms.end(), b.terms().begin(), b.terms().end());
  return {a.constant() + b.constant(), std::move(terms)};
}

Expr operator-(const Expr& a, const Expr& b) { return a + -b; }

Expr operator*(const Expr& a, const Expr& b) {
  if (a.Bulk() * b.Bulk() < kBulkLimit) return MultipliedOut(a, b);
  return MultipliedOut(Sealed(a, a.Range()), Sealed(b, b.Range()));
}

Expr operator/(const Expr& a, const Expr& b) {
  if (b.Is(0)) throw Error("division by zero", "VALUE");
  return Quotient(a, b);
}

Expr operator%(const Expr& a, const Expr& b) {
  if (b.Is(0)) throw Error("division by zero", "VALUE");
  return Remainder(a, b);
}

Expr CeilDiv(const Expr& a, const Expr& b) { return -(-a / b); }

Expr Min(const Expr& a, const Expr& b) { return -Max(-a, -b); }

Expr Max(const Expr& a, const Expr& b) {
  const Interval lead = (a - b).Range();
  if (lead.least >= 0) return a;
  if (lead.most <= 0) return b;
  return Select(Less(a, b), b, a);
}

Expr Pow2(const Expr& exponent) {
  const Interval range = exponent.Range();
  const auto clamp = [](Int e) { return std::clamp<Int>(e, 0, Int::kMaxExponent).As<int>(); };
  Expr power = Int::Pow2(clamp(range.most));
  for (int e = clamp(range.most) - 1; e >= clamp(range.least); --e) {
    power = Select(LessEqual(exponent, e), Int::Pow2(e), power);
  }
  return power;
}

Expr Less(const Expr& a, const Expr& b) { return IsNegative(a - b); }
Expr LessEqual(const Expr& a, const Expr& b) { return 1 - Less(b, a); }
Expr Equal(const Expr& a, const Expr& b) { return IsZero(a - b); }
Expr Not(const Expr& a) { return 1 - Truth(a); }

Expr All(const std::vector<Expr>& conditions) {
  std::set<Expr, ExprOrder> operands;
  for (const Expr& condition : conditions) {
    const Expr truth = Truth(condition);
    const Atom* atom = truth.AsAtom();
    if (truth.Is(0)) return 0;
    if (atom != nullptr && atom->kind == Kind::kAll) {
      operands.insert(atom->operands.begin(), atom->operands.end());
    } else if (!truth.Is(1)) {
      operands.insert(truth);
    }
  }
  if (operands.size() <= 1) return operands.empty() ? 1 : *operands.begin();
  return Unsettled(Kind::kAll, {operands.begin(), operands.end()}, {0, 1});
}

Expr Any(const std::vector<Expr>& conditions) {
  std::vector<Expr> negated(conditions.size());
  std::ranges::transform(conditions, negated.begin(), Not);
  return Not(All(negated));
}

Expr Select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  const Expr truth = Truth(condition);
  if (truth.IsConstant() || if_true == if_false) return truth.Is(0) ? if_false : if_true;
  const Interval a = RangeWhere(truth, if_true);
  const Interval b = RangeWhere(1 - truth, if_false);
  return Make(Kind::kSelect, {truth, if_true, if_false},
              {std::min(a.least, b.least), std::max(a.most, b.most)});
}

Expr Between(const Expr& least, const Expr& value, const Expr& most) {
  const auto not_negative = [](const Expr& e) {
    return 1 - (e.IsConstant() ? IsNegative(e) : Unsettled(Kind::kIsNegative, {e}, {0, 1}));
  };
  return All({not_negative(value - least), not_negative(most - value)});
}

}  // namespace doorbell
