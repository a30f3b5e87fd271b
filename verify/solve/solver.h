#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/scoped.h"
#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/small_queries.h"
#include "verify/solve/smt.h"

namespace doorbell::verify {

// Answers whether a condition on bounded integers can be true. Z3's answers near the end of a
// budget depend on what it was asked before, so work that must give the same result in any company
// has a Solver of its own.
class Solver {
 public:
  explicit Solver(unsigned budget = kSolverBudget, std::string purpose = {});

  // Another solver with the same budget, which shares only SmallQueries with this one. Any thread
  // may ask for one. It throws Error once its queries have together taken `total_budget`.
  Solver Sibling(std::string purpose, std::optional<uint64_t> total_budget = std::nullopt) const {
    return {budget_, std::move(purpose), small_, total_budget};
  }

  // While the result lives, dumped queries say that they are for `detail`, within any wider
  // purpose.
  [[nodiscard]] Scoped<std::string> For(const std::string& detail) {
    return {purpose_, purpose_.empty() ? detail : purpose_ + ": " + detail};
  }

  // Looks for values that make `condition` true: briefly in integers, then in bit-vectors, in
  // integers again, and by walking the cases. What it finds has been evaluated without Z3. It is
  // least in `order`, and then in `details` as far as that comes cheaply.
  Answer Find(const Expr& condition, const std::vector<Variable>& order = {},
              const std::vector<Variable>& details = {});
  bool IsImpossible(const Expr& condition);
  // For a short cut that has a slower road beside it.
  Answer FindQuickly(const Expr& condition);
  bool IsPlainlyImpossible(const Expr& condition);

  // How many queries Z3 left to the walk, and the walk settled.
  int walks() const { return walks_; }
  int stops() const { return smt_.stops() + small_stops_; }

 private:
  static constexpr std::chrono::seconds kStopUnderTotalBudget{5};

  Solver(unsigned budget, std::string purpose, std::shared_ptr<SmallQueries> small,
         std::optional<uint64_t> total_budget = std::nullopt)
      : smt_(total_budget ? kStopUnderTotalBudget : kSolverStop),
        budget_(budget),
        purpose_(std::move(purpose)),
        small_(std::move(small)),
        total_budget_(total_budget) {}

  // As SmallQueries::Ask.
  std::optional<Answer::Status> Glance(const Expr& condition);
  Answer Ask(const Expr& condition, Encoding encoding, unsigned budget);
  Answer FindAny(const Expr& condition);
  void CountQuery();
  // Lowers `variable` as far as `condition` can stay true, and fixes it there.
  void Lower(const Variable& variable, Answer (Solver::*find)(const Expr&), Expr& condition,
             Assignment& values);

  Smt smt_;
  unsigned budget_;
  std::string purpose_;
  std::shared_ptr<SmallQueries> small_;
  int small_stops_ = 0;
  std::map<Expr, Answer, ExprOrder> answers_;
  std::set<Expr, ExprOrder> exhausted_;
  int walks_ = 0;
  std::optional<uint64_t> total_budget_;
  uint64_t queries_ = 0;
};

}  // namespace doorbell::verify
