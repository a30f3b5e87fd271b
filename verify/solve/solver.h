#pragma once

#include <map>
#include <set>

#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {

class Solver {
 public:
  explicit Solver(unsigned budget = kSolverBudget) : budget_(budget) {}

  // Looks for values that make `condition` true: briefly in integers, then in bit-vectors, in
  // integers again, and by walking the cases. What it finds has been evaluated without Z3. It is
  // least in `order`, and then in `details` as far as that comes cheaply.
  Answer Find(const Expr& condition, const std::vector<Variable>& order = {},
              const std::vector<Variable>& details = {});
  bool IsImpossible(const Expr& condition) { return FindAny(condition).status == Answer::kNone; }
  // For a short cut that has a slower road beside it.
  Answer FindQuickly(const Expr& condition);
  bool IsPlainlyImpossible(const Expr& condition) {
    return FindQuickly(condition).status == Answer::kNone;
  }

  // How many queries Z3 left to the walk, and the walk settled.
  int walks() const { return walks_; }
  int stops() const { return smt_.stops(); }

 private:
  Answer Ask(const Expr& condition, Encoding encoding, unsigned budget);
  Answer FindAny(const Expr& condition);
  // Lowers `variable` as far as `condition` can stay true, and fixes it there.
  void Lower(const Variable& variable, Answer (Solver::*find)(const Expr&), Expr& condition,
             Assignment& values);

  Smt smt_;
  unsigned budget_;
  std::map<Expr, Answer, ExprOrder> answers_;
  std::set<Expr, ExprOrder> exhausted_;
  int walks_ = 0;
};

}  // namespace doorbell::verify
