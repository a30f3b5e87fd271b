#pragma once

#include <map>

#include "verify/smt.h"

namespace doorbell::verify {

class Solver {
 public:
  explicit Solver(unsigned budget = kSolverBudget) : smt_(budget) {}

  // Looks for values that make `condition` true: in integers, then in bit-vectors, then by walking
  // the cases. What it finds has been evaluated without Z3, and is least in the given order.
  Answer Find(const Expr& condition, const std::vector<Variable>& order = {});
  bool IsImpossible(const Expr& condition) { return Find(condition).status == Answer::kNone; }

  // How many queries Z3 left to the walk, and the walk settled.
  int walks() const { return walks_; }

 private:
  Answer FindAny(const Expr& condition);

  Smt smt_;
  std::map<Expr, Answer, ExprOrder> answers_;
  int walks_ = 0;
};

}  // namespace doorbell::verify
