#include "verify/launch/checkers/guards.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace doorbell::verify {
namespace {

// Two sums are compared only if their product is below this, so that nothing can overflow.
constexpr double kProductLimit = 0x1p110;

// The atom that is all of `expr`, or all of 1 - expr; and whether it is the first.
std::pair<const Atom*, bool> AsLiteral(const Expr& expr) {
  if (expr.AsAtom() != nullptr) return {expr.AsAtom(), true};
  if (expr.constant() != 1 || expr.terms().size() != 1) return {};
  const auto& [coefficient, factors] = expr.terms()[0];
  if (coefficient != -1 || factors.size() != 1) return {};
  const Interval& range = factors[0]->range;
  return {range.least >= 0 && range.most <= 1 ? factors[0].get() : nullptr, false};
}

Interval Intersection(const Interval& a, const Interval& b) {
  return {std::max(a.least, b.least), std::min(a.most, b.most)};
}

// Where `tested` lies in `allowed`. It writes `value` as a multiple of `tested` and a rest.
Interval RangeGiven(const Expr& tested, const Interval& allowed, const Expr& value) {
  for (const Term& term : value.terms()) {
    const auto same = std::ranges::find(tested.terms(), term.factors, &Term::factors);
    if (same == tested.terms().end()) continue;
    const Int common = Gcd(term.coefficient, same->coefficient);
    const Int scale = Abs(same->coefficient) / common;
    const Int multiple = (same->coefficient < 0 ? -term.coefficient : term.coefficient) / common;
    const Interval rest = (value * scale - tested * multiple).Range();
    const auto [low, high] = std::minmax({allowed.least * multiple, allowed.most * multiple});
    return {CeilDiv(rest.least + low, scale), (rest.most + high) / scale};
  }
  return value.Range();
}

bool ShareATerm(const Expr& a, const Expr& b) {
  return std::ranges::any_of(a.terms(), [&](const Term& term) {
    return std::ranges::count(b.terms(), term.factors, &Term::factors) > 0;
  });
}

// Narrows `range`, which holds `value`, to where `condition` is true.
void Narrow(const Expr& condition, const Expr& value, Interval& range) {
  const auto [atom, is_true] = AsLiteral(condition);
  if (atom == nullptr) return;
  if (atom->kind == Atom::Kind::kAll && is_true) {
    for (const Expr& conjunct : atom->operands) Narrow(conjunct, value, range);
  }
  const bool bounds =
      atom->kind == Atom::Kind::kIsNegative || (atom->kind == Atom::Kind::kIsZero && is_true);
  if (!bounds || !ShareATerm(atom->operands[0], value)) return;
  const Expr& tested = atom->operands[0];
  if (tested.Bulk() * value.Bulk() >= kProductLimit) return;
  Interval allowed{0, 0};
  if (atom->kind == Atom::Kind::kIsNegative) {
    allowed = is_true ? Interval{tested.Range().least, -1} : Interval{0, tested.Range().most};
  }
  range = Intersection(range, RangeGiven(tested, allowed, value));
}

class Loosener {
 public:
  Loosener(const Expr& guard, const std::function<bool(const Variable&)>& kept) {
    for (const AtomPtr& atom : guard.Atoms()) {
      if (atom->kind == Atom::Kind::kVariable
              ? !kept(Variable(atom))
              : std::ranges::any_of(atom->operands, [&](auto& e) { return IsForeign(e); })) {
        foreign_.insert(atom.get());
      }
    }
  }

  // True wherever `condition` is `truth`.
  Expr MayBe(const Expr& condition, bool truth) {
    if (!IsForeign(condition)) return truth ? condition : Not(condition);
    const auto [atom, is_plain] = AsLiteral(condition);
    if (atom == nullptr) return 1;
    const std::pair key(atom, truth == is_plain);
    if (const auto found = done_.find(key); found != done_.end()) return found->second;
    return done_[key] = AtomMayBe(*atom, key.second);
  }

 private:
  bool IsForeign(const Expr& expr) const {
    return std::ranges::any_of(expr.terms(), [&](const Term& term) {
      return std::ranges::any_of(term.factors, [&](auto& f) { return foreign_.contains(f.get()); });
    });
  }

  Expr AtomMayBe(const Atom& atom, bool truth) {
    const std::vector<Expr>& operands = atom.operands;
    if (atom.kind == Atom::Kind::kSelect) {
      return Any({All({MayBe(operands[0], true), MayBe(operands[1], truth)}),
                  All({MayBe(operands[0], false), MayBe(operands[2], truth)})});
    }
    if (atom.kind != Atom::Kind::kAll) return 1;
    std::vector<Expr> parts;
    parts.reserve(operands.size());
    for (const Expr& operand : operands) parts.push_back(MayBe(operand, truth));
    return truth ? All(parts) : Any(parts);
  }

  std::unordered_set<const Atom*> foreign_;  // Those that mention a variable which is not kept.
  std::map<std::pair<const Atom*, bool>, Expr> done_;
};

}  // namespace

Interval RangeUnder(const Expr& guard, const Expr& value) {
  Interval range = value.Range();
  const Atom* atom = value.AsAtom();
  if (atom != nullptr && atom->kind == Atom::Kind::kQuotient && atom->operands[1].IsConstant()) {
    const Interval dividend = RangeUnder(guard, atom->operands[0]);
    const Int divisor = atom->operands[1].constant();  // A constant one is positive.
    range = Intersection(range, {dividend.least / divisor, dividend.most / divisor});
  }
  Narrow(guard, value, range);
  return range;
}

Expr Loosened(const Expr& guard, const std::function<bool(const Variable&)>& kept) {
  return Loosener(guard, kept).MayBe(guard, true);
}

}  // namespace doorbell::verify
