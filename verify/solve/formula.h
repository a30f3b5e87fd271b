// A linear condition as "and" and "or" of constraints. Each of its atoms is an unknown, and one
// that is no variable has a definition: that of q = x / 4 is that x - 4 q lies in 0..3.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/solve/projection.h"

namespace doorbell::verify {

class Formula {
 public:
  using Id = size_t;
  struct Node {
    enum Kind { kConstraint, kAll, kAny };

    Kind kind;
    std::vector<Id> parts;
    Constraint constraint;
  };

  // `conditions` must be linear. Throws LimitError if their numbers are too large.
  explicit Formula(const std::vector<Expr>& conditions);

  const std::vector<Id>& roots() const { return roots_; }
  const Node& operator[](Id id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  const std::vector<Interval>& ranges() const { return ranges_; }
  std::optional<Id> DefinitionOf(size_t unknown) const { return unknowns_[unknown].definition; }

  // Which nodes hold. First each unknown that is not `is_chosen` gets the value that its definition
  // gives it.
  std::vector<bool> Evaluate(std::vector<Int>& values, const std::vector<bool>& is_chosen) const;
  Assignment VariablesAt(const std::vector<Int>& values) const;

 private:
  struct Sum {
    Weights weights;
    Int constant;
  };
  struct Truth {
    Id holds;
    Id fails;
  };
  struct Unknown {
    AtomPtr atom;           // Null for the quotient that a remainder leaves out.
    size_t first_node = 0;  // Earlier nodes do not mention it.
    std::optional<Id> definition;
    std::optional<Truth> truth;  // Of a test or a choice.
    // Its value is `if_true` where `test` holds, else `if_false`; or else `if_true / divisor`.
    std::optional<Id> test;
    Sum if_true;
    Sum if_false;
    Int divisor = 1;
  };

  void DeclareAtomsOf(const Expr& expr);
  void Declare(const AtomPtr& atom);
  size_t AddQuotient(const AtomPtr& atom, const Expr& dividend, Int divisor, Interval range);
  size_t AddChoice(const AtomPtr& atom, Truth test, const Expr& if_true, const Expr& if_false);
  size_t AddUnknown(Unknown unknown, Interval range);
  Id Add(Node node);
  // That `sum` lies between the limits.
  Id Constrain(Sum sum, std::optional<Int> least, std::optional<Int> most);
  Id Equate(size_t unknown, Sum sum);
  Sum SumOf(const Expr& expr) const;
  Truth TruthOf(const Expr& expr);
  Truth TruthOfTest(const Atom& atom);
  Truth IsZero(const Expr& expr);

  std::vector<Node> nodes_;  // Parts first.
  std::vector<Unknown> unknowns_;
  std::vector<Interval> ranges_;
  std::unordered_map<const Atom*, size_t> places_;
  std::vector<Id> roots_;
};

}  // namespace doorbell::verify
