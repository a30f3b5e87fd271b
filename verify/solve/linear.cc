#include "verify/solve/linear.h"

#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/int.h"
#include "verify/solve/formula.h"
#include "verify/solve/projection.h"

namespace doorbell::verify {
namespace {

using Node = Formula::Node;

// What is assumed at one point of the search.
struct Assumptions {
  struct Choice {
    Formula::Id node;
    Reasons reasons;
  };

  std::vector<Constraint> constraints;
  std::vector<Choice> choices;  // The "or"s that must hold, and have not been gone into.
  std::vector<bool> has_node;
  std::vector<bool> has_unknown;  // With its definition.
  int depth = 0;
};

class CaseSearch {
 public:
  CaseSearch(const Formula& formula, int64_t& budget) : formula_(formula), budget_(budget) {}

  Projected Run() {
    Assumptions start{.has_node = std::vector<bool>(formula_.size()),
                      .has_unknown = std::vector<bool>(formula_.ranges().size())};
    Assume(formula_.roots()[0], 0, start);
    return Search(start);
  }

 private:
  void Assume(Formula::Id id, Reasons reasons, Assumptions& here) const {
    if (here.has_node[id]) return;
    here.has_node[id] = true;
    const Node& node = formula_[id];
    if (node.kind == Node::kConstraint) {
      Assume(node.constraint, reasons, here);
    } else if (node.kind == Node::kAny) {
      here.choices.push_back({id, reasons});
    } else {
      for (const Formula::Id part : node.parts) Assume(part, reasons, here);
    }
  }

  void Assume(Constraint constraint, Reasons reasons, Assumptions& here) const {
    for (const Weight& weight : constraint.sum) {
      if (here.has_unknown[weight.unknown]) continue;
      here.has_unknown[weight.unknown] = true;
      if (const auto definition = formula_.DefinitionOf(weight.unknown)) {
        Assume(*definition, 0, here);
      }
    }
    if (constraint.least) constraint.least->reasons = reasons;
    if (constraint.most) constraint.most->reasons = reasons;
    here.constraints.push_back(std::move(constraint));
  }

  Projected Search(Assumptions& here) {
    budget_ -= static_cast<int64_t>(formula_.size() / 4);
    if (budget_ < 0 || here.depth == std::numeric_limits<Reasons>::digits) return {};
    Projected found = Project(formula_.ranges(), here.constraints, budget_);
    if (found.status == Projected::kSplit) {
      const Node below{Node::kConstraint, {}, {found.sum, std::nullopt, Limit{found.below}}};
      const Node above{Node::kConstraint, {}, {found.sum, Limit{found.below + 1}, std::nullopt}};
      return TryEach({&below, &above}, 0, here);
    }
    if (found.status != Projected::kFound) return found;
    const std::vector<bool> holds = formula_.Evaluate(found.values, here.has_unknown);
    const auto is_broken = [&](const Assumptions::Choice& choice) { return !holds[choice.node]; };
    if (std::ranges::none_of(here.choices, is_broken)) {
      const auto root = std::ranges::find_if(formula_.roots(), [&](auto id) { return !holds[id]; });
      if (root == formula_.roots().end()) return found;
      Assume(*root, 0, here);
      if (std::ranges::none_of(here.choices, is_broken)) return Search(here);
    }
    const auto choice = std::ranges::find_if(here.choices, is_broken);
    const Reasons reasons = choice->reasons;
    std::vector<const Node*> sides;
    for (const Formula::Id part : formula_[choice->node].parts) sides.push_back(&formula_[part]);
    here.choices.erase(choice);
    return TryEach(sides, reasons, here);
  }

  // One of `sides` must hold, for `reasons`.
  Projected TryEach(const std::vector<const Node*>& sides, Reasons reasons, Assumptions& here) {
    const Reasons guess = Reasons{1} << here.depth;
    for (const Node* side : sides) {
      Assumptions deeper = here;
      ++deeper.depth;
      if (side->kind == Node::kConstraint) {
        Assume(side->constraint, guess, deeper);
      } else {
        Assume(static_cast<Formula::Id>(side - &formula_[0]), guess, deeper);
      }
      Projected outcome = Search(deeper);
      // A contradiction that does not rest on the guess holds for the other sides too.
      if (outcome.status != Projected::kNone || (outcome.reasons & guess) == 0) return outcome;
      reasons |= outcome.reasons & ~guess;
      if (side->kind == Node::kConstraint) {
        RuleOut(side->constraint, outcome.reasons & ~guess, here);
      }
    }
    return {Projected::kNone, reasons};
  }

  void RuleOut(const Constraint& constraint, Reasons reasons, Assumptions& here) const {
    const auto& [sum, least, most] = constraint;
    if (!most) Assume({sum, std::nullopt, Limit{least->value - 1}}, reasons, here);
    if (!least) Assume({sum, Limit{most->value + 1}, std::nullopt}, reasons, here);
  }

  const Formula& formula_;
  int64_t& budget_;
};

}  // namespace

Answer DecideLinear(const std::vector<Expr>& conditions, int64_t& budget) {
  try {
    const Formula formula(conditions);
    const Projected outcome = CaseSearch(formula, budget).Run();
    if (outcome.status == Projected::kFound) {
      return {Answer::kFound, formula.VariablesAt(outcome.values)};
    }
    return {outcome.status == Projected::kNone ? Answer::kNone : Answer::kUnknown};
  } catch (const LimitError&) {
    return {};  // Its numbers grew too large.
  }
}

}  // namespace doorbell::verify
