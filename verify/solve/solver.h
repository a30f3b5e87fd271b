#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/scoped.h"
#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {

// Answers whether a condition on bounded integers can be true. Z3's answers near the end of a
// budget depend on what it was asked before, so work that must give the same result in any company
// has a Solver of its own.
class Solver {
 public:
  explicit Solver(unsigned budget = kSolverBudget, std::string purpose = {})
      : Solver(budget, std::move(purpose), std::nullopt) {}

  // Another solver with the same budget, which shares nothing with this one. Any thread may
  // ask for one. It throws Error once its queries have together taken `total_budget`.
  Solver Sibling(std::string purpose, std::optional<uint64_t> total_budget = std::nullopt) const {
    return {budget_, std::move(purpose), total_budget};
  }

  // While the result lives, dumped queries say that they are for `detail`, within any wider
  // purpose.
  [[nodiscard]] Scoped<std::string> For(const std::string& detail) {
    return {purpose_, purpose_.empty() ? detail : purpose_ + ": " + detail};
  }

  // Looks for values that make `condition` true: briefly in integers, then at length in integers
  // and in bit-vectors, and by walking the cases. In integers, DecideLinear goes before Z3, and
  // products go through DecideNonlinear. What it finds has been evaluated. It is least in `order`,
  // and then in `details` as far as that comes cheaply.
  Answer Find(const Expr& condition, const std::vector<Variable>& order = {},
              const std::vector<Variable>& details = {});
  bool IsImpossible(const Expr& condition);
  // For a short cut that has a slower road beside it.
  Answer FindQuickly(const Expr& condition);
  bool IsPlainlyImpossible(const Expr& condition);

  // How many queries Z3 left to the walk, and the walk settled.
  int walks() const { return walks_; }
  int stops() const { return smt_.stops(); }

 private:
  static constexpr std::chrono::seconds kStopUnderTotalBudget{5};

  Solver(unsigned budget, std::string purpose, std::optional<uint64_t> total_budget)
      : smt_(total_budget ? kStopUnderTotalBudget : kSolverStop),
        budget_(budget),
        purpose_(std::move(purpose)),
        total_budget_(total_budget) {}

  uint64_t Spent() const { return spent_ + smt_.spent(); }
  // Each of these takes at most about `budget`, and does not evaluate what it finds.
  Answer AskDirectly(std::vector<Expr> conjuncts, unsigned budget);
  Answer AskZ3(const Expr& condition, Encoding encoding, unsigned budget);
  Answer AskLinear(const std::vector<Expr>& conjuncts, unsigned budget);
  Answer AskInIntegers(const Expr& condition, unsigned budget, int rounds);
  Answer FindAny(const Expr& condition);
  void CountQuery();
  // Lowers `variable` as far as `condition` can stay true, and fixes it there.
  void Lower(const Variable& variable, Answer (Solver::*find)(const Expr&), Expr& condition,
             Assignment& values);

  Smt smt_;
  unsigned budget_;
  std::string purpose_;
  std::map<Expr, Answer, ExprOrder> answers_;
  std::set<Expr, ExprOrder> exhausted_;
  int walks_ = 0;
  bool has_given_up_ = false;
  std::optional<uint64_t> total_budget_;
  uint64_t spent_ = 0;  // Outside Z3, in its units.
};

}  // namespace doorbell::verify
