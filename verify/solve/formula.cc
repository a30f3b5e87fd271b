#include "verify/solve/formula.h"

#include <algorithm>
#include <utility>

#include "base/diagnostic.h"

namespace doorbell::verify {
namespace {

using Kind = Atom::Kind;

Int ValueOf(const Weights& sum, const std::vector<Int>& values) {
  Int value = 0;
  for (const auto& [unknown, factor] : sum) value += values[unknown] * factor;
  return value;
}

int64_t CheckedFactor(Int value) {
  if (Abs(value) > kLargestFactor) throw LimitError("a factor is too large");
  return value.As<int64_t>();
}

}  // namespace

Formula::Formula(const std::vector<Expr>& conditions) {
  for (const Expr& condition : conditions) {
    DeclareAtomsOf(condition);
    roots_.push_back(TruthOf(condition).holds);
  }
}

void Formula::DeclareAtomsOf(const Expr& expr) {
  for (const Term& term : expr.terms()) {
    const AtomPtr& atom = term.factors[0];
    if (places_.contains(atom.get())) continue;
    for (const Expr& operand : atom->operands) DeclareAtomsOf(operand);
    Declare(atom);
  }
}

void Formula::Declare(const AtomPtr& atom) {
  const std::vector<Expr>& operands = atom->operands;
  size_t& place = places_[atom.get()];
  if (atom->kind == Kind::kVariable) {
    place = AddUnknown({.atom = atom, .if_true = {{}, atom->range.least}}, atom->range);
  } else if (atom->kind == Kind::kQuotient) {
    place = AddQuotient(atom, operands[0], operands[1].constant(), atom->range);
  } else if (atom->kind == Kind::kRemainder) {
    const Int divisor = operands[1].constant();
    const Expr dividend = divisor < 0 ? -operands[0] : operands[0];
    const auto [least, most] = dividend.Range();
    const size_t quotient =
        AddQuotient(nullptr, dividend, Abs(divisor), {least / Abs(divisor), most / Abs(divisor)});
    Sum rest = SumOf(operands[0]);
    rest.weights.push_back({quotient, CheckedFactor(-divisor)});
    place = AddUnknown({.atom = atom, .if_true = rest}, atom->range);
    unknowns_[place].definition = Equate(place, rest);
  } else if (atom->kind == Kind::kSelect) {
    place = AddChoice(atom, TruthOf(operands[0]), operands[1], operands[2]);
  } else {
    const Truth truth = TruthOfTest(*atom);
    place = AddChoice(atom, truth, 1, 0);
    unknowns_[place].truth = truth;
  }
}

size_t Formula::AddQuotient(const AtomPtr& atom, const Expr& dividend, Int divisor,
                            Interval range) {
  Sum rest = SumOf(dividend);
  const size_t place = AddUnknown({.atom = atom, .if_true = rest, .divisor = divisor}, range);
  rest.weights.push_back({place, CheckedFactor(-divisor)});
  unknowns_[place].definition = Constrain(std::move(rest), 0, divisor - 1);
  return place;
}

size_t Formula::AddChoice(const AtomPtr& atom, Truth test, const Expr& if_true,
                          const Expr& if_false) {
  const size_t place = AddUnknown(
      {.atom = atom, .test = test.holds, .if_true = SumOf(if_true), .if_false = SumOf(if_false)},
      atom->range);
  const Id first = Add({Node::kAll, {test.holds, Equate(place, unknowns_[place].if_true)}});
  const Id second = Add({Node::kAll, {test.fails, Equate(place, unknowns_[place].if_false)}});
  unknowns_[place].definition = Add({Node::kAny, {first, second}});
  return place;
}

size_t Formula::AddUnknown(Unknown unknown, Interval range) {
  unknown.first_node = nodes_.size();
  unknowns_.push_back(std::move(unknown));
  ranges_.push_back(range);
  return unknowns_.size() - 1;
}

Formula::Id Formula::Add(Node node) {
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Formula::Id Formula::Constrain(Sum sum, std::optional<Int> least, std::optional<Int> most) {
  const auto limit = [&](std::optional<Int> value) {
    return value ? std::optional(Limit{*value - sum.constant}) : std::nullopt;
  };
  return Add({Node::kConstraint, {}, {std::move(sum.weights), limit(least), limit(most)}});
}

Formula::Id Formula::Equate(size_t unknown, Sum sum) {
  sum.weights.push_back({unknown, -1});
  return Constrain(std::move(sum), 0, 0);
}

Formula::Sum Formula::SumOf(const Expr& expr) const {
  Sum sum{{}, expr.constant()};
  sum.weights.reserve(expr.terms().size() + 1);
  for (const Term& term : expr.terms()) {
    sum.weights.push_back({places_.at(term.factors[0].get()), CheckedFactor(term.coefficient)});
  }
  std::sort(sum.weights.begin(), sum.weights.end());
  return sum;
}

Formula::Truth Formula::TruthOf(const Expr& expr) {
  if (expr.IsConstant()) {
    const Id always = Add({Node::kAll});
    const Id never = Add({Node::kAny});
    return expr.Is(0) ? Truth{never, always} : Truth{always, never};
  }
  const Term& term = expr.terms()[0];
  const Atom& atom = *term.factors[0];
  const size_t place = places_.at(&atom);
  const bool is_plain = expr.constant() == 0 && term.coefficient == 1;
  const bool is_negated = expr.constant() == 1 && term.coefficient == -1;
  if (expr.terms().size() == 1 && (is_plain || is_negated) && atom.range == Interval{0, 1}) {
    if (atom.kind == Kind::kSelect && !unknowns_[place].truth) {
      unknowns_[place].truth = TruthOfTest(atom);
    }
    if (const std::optional<Truth> truth = unknowns_[place].truth) {
      return is_plain ? *truth : Truth{truth->fails, truth->holds};
    }
  }
  const Truth zero = IsZero(expr);
  return {zero.fails, zero.holds};
}

Formula::Truth Formula::TruthOfTest(const Atom& atom) {
  if (atom.kind == Kind::kIsZero) return IsZero(atom.operands[0]);
  if (atom.kind == Kind::kIsNegative) {
    const Sum sum = SumOf(atom.operands[0]);
    return {Constrain(sum, std::nullopt, -1), Constrain(sum, 0, std::nullopt)};
  }
  std::vector<Id> hold;
  std::vector<Id> fail;
  for (const Expr& operand : atom.operands) {
    const Truth truth = TruthOf(operand);
    hold.push_back(truth.holds);
    fail.push_back(truth.fails);
  }
  if (atom.kind == Kind::kAll) return {Add({Node::kAll, hold}), Add({Node::kAny, fail})};
  const auto choice = [&](const std::vector<Id>& sides) {
    return Add({Node::kAny,
                {Add({Node::kAll, {hold[0], sides[1]}}), Add({Node::kAll, {fail[0], sides[2]}})}});
  };
  return {choice(hold), choice(fail)};
}

Formula::Truth Formula::IsZero(const Expr& expr) {
  const Sum sum = SumOf(expr);
  const Id is_zero = Constrain(sum, 0, 0);
  const Id is_positive = Constrain(sum, 1, std::nullopt);
  if (expr.Range().least >= 0) return {is_zero, is_positive};
  return {is_zero, Add({Node::kAny, {Constrain(sum, std::nullopt, -1), is_positive}})};
}

std::vector<bool> Formula::Evaluate(std::vector<Int>& values,
                                    const std::vector<bool>& is_chosen) const {
  std::vector<bool> holds(nodes_.size());
  const auto part_holds = [&](Id part) -> bool { return holds[part]; };
  size_t next = 0;
  for (Id id = 0; id < nodes_.size(); ++id) {
    for (; next < unknowns_.size() && unknowns_[next].first_node <= id; ++next) {
      if (is_chosen[next]) continue;
      const Unknown& unknown = unknowns_[next];
      const Sum& sum = !unknown.test || holds[*unknown.test] ? unknown.if_true : unknown.if_false;
      values[next] = (ValueOf(sum.weights, values) + sum.constant) / unknown.divisor;
    }
    const auto& [kind, parts, constraint] = nodes_[id];
    if (kind == Node::kConstraint) {
      const Int value = ValueOf(constraint.sum, values);
      holds[id] = (!constraint.least || constraint.least->value <= value) &&
                  (!constraint.most || value <= constraint.most->value);
    } else {
      holds[id] = kind == Node::kAll ? std::all_of(parts.begin(), parts.end(), part_holds)
                                     : std::any_of(parts.begin(), parts.end(), part_holds);
    }
  }
  return holds;
}

Assignment Formula::VariablesAt(const std::vector<Int>& values) const {
  Assignment variables;
  for (size_t i = 0; i < unknowns_.size(); ++i) {
    const AtomPtr& atom = unknowns_[i].atom;
    if (atom != nullptr && atom->kind == Kind::kVariable) variables[Variable(atom)] = values[i];
  }
  return variables;
}

}  // namespace doorbell::verify
