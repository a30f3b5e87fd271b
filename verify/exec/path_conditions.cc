#include "verify/exec/path_conditions.h"

#include <algorithm>
#include <optional>

#include "base/diagnostic.h"
#include "verify/trace/remainders.h"

namespace doorbell::verify {
namespace {

constexpr size_t kStepLimit = 1 << 19;

// Another test that holds just where `test` fails: `x < 1` for `x > 0`, or `bit == 1` for `bit ==
// 0`.
std::optional<Expr> OppositeOf(const Atom& test) {
  if (test.kind == Atom::Kind::kIsNegative) return Less(-1 - test.operands[0], 0);
  if (test.kind != Atom::Kind::kIsZero) return std::nullopt;
  const auto [least, most] = test.operands[0].Range();
  if (most - least != 1) return std::nullopt;
  return Equal(test.operands[0], least + most);
}

// The condition of a choice in `test`, or its negation, if that settles the test. So it does for a
// flag that shares a register with data.
std::optional<Expr> AsChoice(const Expr& test) {
  const std::vector<AtomPtr> atoms = test.Atoms();
  const auto outermost = std::find_if(atoms.rbegin(), atoms.rend(), [](const AtomPtr& atom) {
    return atom->kind == Atom::Kind::kSelect;
  });
  if (outermost == atoms.rend()) return std::nullopt;
  const Expr& condition = (*outermost)->operands[0];
  const Expr if_true = test.Choosing(condition, true);
  if (!if_true.IsConstant() || test.Choosing(condition, false) != 1 - if_true) return std::nullopt;
  return if_true.Is(0) ? Not(condition) : condition;
}

}  // namespace

PathConditions::Id PathConditions::Where(const Expr& condition) {
  const Expr truth = All({condition});
  if (truth.IsConstant()) return truth.Is(0) ? kNever : kAlways;
  // A test and its negation must be one.
  if (truth.terms().back().coefficient < 0) return Unless(Where(1 - truth));
  const Atom* atom = truth.AsAtom();
  if (atom != nullptr && atom->kind == Atom::Kind::kAll) {
    Id all = kAlways;
    for (const Expr& operand : atom->operands) all = Both(all, Where(operand));
    return all;
  }
  if (atom != nullptr && atom->kind == Atom::Kind::kSelect && atom->depth < 12) {
    const Id test = Where(atom->operands[0]);
    const Id if_true = Where(atom->operands[1]);
    return Choose(test, if_true, Where(atom->operands[2]));
  }
  if (atom != nullptr && atom->kind == Atom::Kind::kIsNegative) {
    const Expr plainer = IsBelowZero(atom->operands[0]);
    if (plainer != truth) return Where(plainer);
  }
  if (const std::optional<Expr> choice = AsChoice(truth)) return Where(*choice);
  if (const std::optional<Expr> opposite = atom != nullptr ? OppositeOf(*atom) : std::nullopt) {
    const auto found = test_numbers_.find(*opposite);
    if (found != test_numbers_.end()) return Make(found->second, kNever, kAlways);
  }
  const auto [entry, is_new] = test_numbers_.emplace(truth, tests_.size());
  if (is_new) tests_.push_back(truth);
  return Make(entry->second, kAlways, kNever);
}

PathConditions::Id PathConditions::Make(int test, Id if_true, Id if_false) {
  if (if_true == if_false) return if_true;
  const auto [entry, is_new] = made_.emplace(std::tuple(test, if_true, if_false), nodes_.size());
  if (is_new) nodes_.push_back({test, if_true, if_false});
  return entry->second;
}

PathConditions::Id PathConditions::Branch(Id a, int test, bool truth) const {
  return nodes_[a].test != test ? a : truth ? nodes_[a].if_true : nodes_[a].if_false;
}

PathConditions::Id PathConditions::Choose(Id condition, Id if_true, Id if_false) {
  if (condition == kAlways || if_true == if_false) return if_true;
  if (condition == kNever) return if_false;
  if (if_true == kAlways && if_false == kNever) return condition;
  const std::tuple key(condition, if_true, if_false);
  if (const auto found = chosen_.find(key); found != chosen_.end()) return found->second;
  if (chosen_.size() > kStepLimit) throw LimitError("the branches are too intricate");
  const int test = std::min({nodes_[condition].test, nodes_[if_true].test, nodes_[if_false].test});
  const auto side = [&](bool truth) {
    return Choose(Branch(condition, test, truth), Branch(if_true, test, truth),
                  Branch(if_false, test, truth));
  };
  const Id high = side(true);
  return chosen_[key] = Make(test, high, side(false));
}

// Coudert and Madre's restrict.
PathConditions::Id PathConditions::Given(Id a, Id given) {
  if (a <= kAlways || given <= kAlways) return a;
  if (const auto found = given_.find({a, given}); found != given_.end()) return found->second;
  const int test = std::min(nodes_[a].test, nodes_[given].test);
  const Id high = Branch(given, test, true);
  const Id low = Branch(given, test, false);
  Id result = kNever;
  if (nodes_[a].test != test) {
    result = Given(a, Either(high, low));
  } else if (high == kNever || low == kNever) {
    result = Given(Branch(a, test, low == kNever), Either(high, low));
  } else {
    const Id if_true = Given(Branch(a, test, true), high);
    result = Make(test, if_true, Given(Branch(a, test, false), low));
  }
  return given_[{a, given}] = result;
}

PathConditions::Id PathConditions::Surely(Id a, const std::function<bool(const Expr&)>& is_open) {
  std::map<Id, Id> done = {{kNever, kNever}, {kAlways, kAlways}};
  const std::function<Id(Id)> visit = [&](Id id) {
    if (const auto found = done.find(id); found != done.end()) return found->second;
    const Node node = nodes_[id];
    const Id high = visit(node.if_true);
    const Id low = visit(node.if_false);
    return done[id] = is_open(tests_[node.test]) ? Both(high, low) : Make(node.test, high, low);
  };
  return visit(a);
}

Expr PathConditions::ToExpr(Id a) {
  if (const auto found = exprs_.find(a); found != exprs_.end()) return found->second;
  const Node node = nodes_[a];
  const Expr& test = tests_[node.test];
  const Expr high = ToExpr(node.if_true);
  const Expr low = ToExpr(node.if_false);
  return exprs_[a] = low.Is(0)    ? All({test, high})
                     : high.Is(0) ? All({Not(test), low})
                     : high.Is(1) ? Any({test, low})
                     : low.Is(1)  ? Any({Not(test), high})
                                  : Select(test, high, low);
}

}  // namespace doorbell::verify
