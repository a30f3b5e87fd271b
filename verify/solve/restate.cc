#include "verify/solve/restate.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/int.h"
#include "verify/solve/atoms.h"

namespace doorbell::verify {
namespace {

using Kind = Atom::Kind;

constexpr int kNarrowingRounds = 3;
constexpr int kMaxEquations = 8;

const Atom* AsTest(const Expr& condition, Kind kind) {
  const Atom* atom = condition.AsAtom();
  return atom != nullptr && atom->kind == kind ? atom : nullptr;
}

// Sums that cannot be negative where `condition` holds.
std::vector<Expr> NotNegativeUnder(const Expr& condition) {
  std::vector<Expr> sums;
  for (const Expr& conjunct : ConjunctsOf(condition)) {
    if (const Atom* less = AsTest(conjunct, Kind::kIsNegative)) {
      sums.push_back(-1 - less->operands[0]);
    } else if (const Atom* not_less = AsTest(1 - conjunct, Kind::kIsNegative)) {
      sums.push_back(not_less->operands[0]);
    } else if (const Atom* equal = AsTest(conjunct, Kind::kIsZero)) {
      sums.insert(sums.end(), {equal->operands[0], -equal->operands[0]});
    }
  }
  return sums;
}

// From n * q + rest >= 0, with n positive, it follows how small q can be.
void AddWithoutStrides(const Expr& sum, std::set<Expr, ExprOrder>& facts) {
  std::set<Expr, ExprOrder> strides;
  for (const Term& term : sum.terms()) {
    for (const AtomPtr& factor : term.factors) {
      if (term.factors.size() > 1 && factor->range.least > 0) strides.insert(AsExpr(factor));
    }
  }
  for (const Expr& stride : strides) {
    const Expr count = CofactorIn(sum, stride.terms()[0].factors[0]);
    const Int least = -(sum - count * stride).Range().most;
    const Expr excess =
        count - CeilDiv(least, least > 0 ? stride.Range().most : stride.Range().least);
    // With a wide rest, it would say next to nothing.
    if (least >= -stride.Range().least && facts.insert(LessEqual(0, excess)).second) {
      AddWithoutStrides(excess, facts);
    }
  }
}

std::map<Variable, Interval> NarrowerRanges(const Expr& condition) {
  std::map<Variable, Interval> ranges;
  for (const Expr& sum : NotNegativeUnder(condition)) {
    for (const Term& term : sum.terms()) {
      if (term.factors.size() != 1 || term.factors[0]->kind != Kind::kVariable) continue;
      const Variable variable(term.factors[0]);
      const Int rest = (sum - Expr(0, {term})).Range().most;
      Interval& range = ranges.try_emplace(variable, variable.range()).first->second;
      if (term.coefficient > 0) {
        range.least = std::max(range.least, CeilDiv(-rest, term.coefficient));
      } else {
        range.most = std::min(range.most, rest / -term.coefficient);
      }
    }
  }
  std::erase_if(ranges, [](const auto& entry) { return entry.second == entry.first.range(); });
  return ranges;
}

bool Mentions(const Expr& expr, const AtomPtr& atom) {
  return std::ranges::count(expr.Atoms(), atom) != 0;
}

std::set<Variable> FactorsIn(const Expr& condition) {
  std::set<Variable> factors;
  for (const Expr& sum : SumsIn(condition)) {
    for (const Term& term : sum.terms()) {
      for (const AtomPtr& factor : term.factors) {
        if (term.factors.size() > 1 && factor->kind == Kind::kVariable) factors.emplace(factor);
      }
    }
  }
  return factors;
}

// An atom for which `sum == 0` can be solved without dividing: a variable if there is one, and the
// widest. It is not one of `barred`.
std::optional<AtomPtr> Pivot(const Expr& sum, const Expr& barred = {}) {
  std::optional<AtomPtr> best;
  const auto rank = [](const AtomPtr& atom) {
    return std::pair(atom->kind == Kind::kVariable, atom->range.most - atom->range.least);
  };
  for (const Term& term : sum.terms()) {
    const AtomPtr& atom = term.factors[0];
    const auto has_it = [&](const Term& other) {
      return std::ranges::count(other.factors, atom) > 0;
    };
    if (term.factors.size() == 1 && Abs(term.coefficient) == 1 &&
        std::ranges::count_if(sum.terms(), has_it) == 1 &&
        std::ranges::none_of(barred.terms(), has_it) && (!best || rank(atom) > rank(*best))) {
      best = atom;
    }
  }
  return best;
}

// The largest divisor of `multiple` by which `value` can be divided with no new quotient.
Int PlainDivisor(const Expr& value, Int multiple) {
  Int best = 1;
  for (const Term& term : value.terms()) {
    const Int divisor = Gcd(multiple, term.coefficient);
    if (divisor <= best) continue;
    const auto is_old = [&](const Term& part) { return Mentions(value, part.factors[0]); };
    if (std::ranges::all_of((value / divisor).terms(), is_old)) best = divisor;
  }
  return best;
}

class Namer {
 public:
  explicit Namer(DigitForm& form) : form_(form) {}

  // So that a factor n with n % 4 == 0 becomes 4 * m. Returns false if there is no such equation.
  bool UseNextEquation() {
    for (const Expr& conjunct : ConjunctsOf(form_.condition)) {
      const Atom* equal = AsTest(conjunct, Kind::kIsZero);
      const std::optional<AtomPtr> pivot =
          equal != nullptr ? Pivot(equal->operands[0]) : std::nullopt;
      if (pivot && FactorsIn(form_.condition).contains(Variable(*pivot))) {
        // A copy, since the condition that holds it is replaced.
        SolveFor(*pivot, Expr(equal->operands[0]));
        return true;
      }
    }
    return false;
  }

  // Returns false if there is none left.
  bool NameNextQuotient() {
    std::vector<AtomPtr> divisions = form_.condition.Atoms();
    std::erase_if(divisions, [](const AtomPtr& atom) { return !DividesByUnknown(*atom); });
    if (divisions.empty()) return false;
    Int common = 0;
    for (const AtomPtr& division : divisions) {
      common = Gcd(common, division->operands[1].CommonDivisor());
    }
    NameQuotient(divisions[0]->operands[0], divisions[0]->operands[1], common);
    return true;
  }

 private:
  // `common` divides every unknown divisor. As far as the dividend's digits allow, it is taken out,
  // so that those below it stay as they are.
  void NameQuotient(const Expr& dividend, const Expr& divisor, Int common) {
    const bool is_positive = divisor.Range().least > 0;
    const Int unit = is_positive ? PlainDivisor(dividend, common) : 1;
    const Expr x = dividend / unit;
    const Expr d = divisor / unit;
    const Int reach =
        std::max({-d.Range().least, d.Range().most, -x.Range().least, x.Range().most});
    const Expr q = form_.Fresh("quotient", (dividend / divisor).Range());
    const Expr r = form_.Fresh(
        "remainder", is_positive ? Interval{0, d.Range().most - 1} : Interval{-reach, reach});
    const Expr is_remainder =
        Select(Less(0, d), All({LessEqual(0, r), Less(r, d)}),
               Select(Equal(d, 0), Equal(q, 0), All({Less(d, r), LessEqual(r, 0)})));
    const Expr named =
        ReplaceAtoms(form_.condition, [&](const AtomPtr& atom) -> std::optional<Expr> {
          if (!DividesByUnknown(*atom) || atom->operands != std::vector{dividend, divisor}) {
            return {};
          }
          return atom->kind == Kind::kQuotient ? q : dividend + (r - x) * unit;
        });
    const Expr excess = x - d * q - r;
    form_.condition = All({named, is_remainder, Equal(excess, 0)});
    if (const std::optional<AtomPtr> pivot = Pivot(excess, r)) SolveFor(*pivot, excess);
  }

  // Puts the rest of `sum` for `pivot`. The condition must demand that `sum` is 0.
  void SolveFor(const AtomPtr& pivot, const Expr& sum) {
    // What holds the pivot inside it gets a name, or the pivot would come back.
    std::map<const Atom*, Expr> names;
    std::vector<Expr> meanings;
    for (const Term& term : sum.terms()) {
      for (const AtomPtr& atom : term.factors) {
        if (atom->kind == Kind::kVariable || names.contains(atom.get()) ||
            !Mentions(AsExpr(atom), pivot)) {
          continue;
        }
        meanings.push_back(
            Equal(names[atom.get()] = form_.Fresh("part", atom->range), AsExpr(atom)));
      }
    }
    const auto by_name = [&](const AtomPtr& atom) {
      const auto found = names.find(atom.get());
      return found == names.end() ? std::nullopt : std::optional(found->second);
    };
    const Variable variable(ReplaceAtoms(AsExpr(pivot), by_name).terms()[0].factors[0]);
    const Expr named = ReplaceAtoms(sum, by_name);
    const Expr value = Expr(variable) - named * named.CoefficientOf(variable);
    meanings.push_back(ReplaceAtoms(form_.condition, by_name));
    form_.condition = All(meanings);
    form_.Substitute({{variable, value}});
    form_.condition = All({form_.condition, LessEqual(variable.range().least, value),
                           LessEqual(value, variable.range().most)});
  }

  DigitForm& form_;
};

}  // namespace

void NarrowRanges(DigitForm& form) {
  for (int round = 0; round < kNarrowingRounds; ++round) {
    Substitution narrower;
    for (const auto& [variable, range] : NarrowerRanges(form.condition)) {
      if (range.least > range.most) {
        form.condition = 0;
        return;
      }
      narrower[variable] = form.Fresh("narrowed", range);
    }
    if (narrower.empty()) return;
    form.Substitute(narrower);
  }
}

void NameQuotients(DigitForm& form) {
  Namer namer(form);
  for (int used = 0; used < kMaxEquations && namer.UseNextEquation();) ++used;
  NarrowRanges(form);
  while (namer.NameNextQuotient()) {
  }
  std::set<Expr, ExprOrder> facts = {form.condition};
  for (const Expr& sum : NotNegativeUnder(form.condition)) AddWithoutStrides(sum, facts);
  form.condition = All({facts.begin(), facts.end()});
  NarrowRanges(form);
  SplitDigits(form, FactorsIn(form.condition));
}

}  // namespace doorbell::verify
