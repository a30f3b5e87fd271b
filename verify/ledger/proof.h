// The queries that decide one kind of obligation. A checker states each way in which it could fail:
//
//     for (const Access& access : trace.accesses()) {
//       proof.Decide(All({access.guard, IsOutside(access)}), replay_and_describe);
//     }
//     return proof.Conclude();
//
// Only Conclude gives `proved`, and only if the solver has ruled out every one of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/ledger/result.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// The iterations of a plan's loops, and the values of its params, that a proof must cover.
struct Iterations {
  Expr reached = 1;
  // Loop counters, outermost first, then params. A failure that is less in these is reported first.
  std::vector<Variable> order;

  // Where a failure would be reported before one at `values`.
  Expr Before(const Assignment& values) const;
};

class Proof {
 public:
  // Says what goes wrong for these values, or nothing if a concrete replay does not bear them out.
  using Explain = std::function<std::optional<Explanation>(const Assignment&)>;

  // What is always true of the variables that a query mentions, beyond their ranges.
  using Facts = std::function<Expr(const Expr& query)>;

  Proof(ObligationKind kind, Iterations iterations, Solver& solver, Facts facts = {})
      : kind_(kind),
        iterations_(std::move(iterations)),
        solver_(&solver),
        facts_(std::move(facts)) {}

  // Tries to show that `violation` is never true, and returns whether it did. A counterexample is
  // least in the iterations' order, and then in `details`. `subject` names the instruction.
  // Within that iteration, one that makes `preferred` true is taken if it is quick to find.
  bool Decide(const Expr& violation, const Explain& explain,
              const std::vector<Variable>& details = {}, const std::string& subject = {},
              const Expr& preferred = 1);
  // For what is no fault but leaves the proof open: `unknown`, unless `doubt` is never true.
  bool RuleOut(const Expr& doubt, const Explanation& why);
  // The result is `unknown`, unless it is refuted already.
  void GiveUp(Explanation why);

  // Whether nothing has failed so far.
  bool holds() const { return !failure_; }
  const Iterations& iterations() const { return iterations_; }
  Solver& solver() const { return *solver_; }

  [[nodiscard]] Result Conclude() const { return failure_.value_or(Result::Proved()); }

 private:
  // True in the iterations where a failure would still be news.
  Expr Unsettled() const;
  Expr WithFacts(const Expr& query) const;
  // Refutes, if `query` has a counterexample with `preferred` in the first iteration where it has
  // any, and that is quick to find and is borne out.
  bool RefuteWith(const Expr& preferred, const Expr& query, const std::vector<Variable>& order,
                  const std::vector<Variable>& details, const Explain& explain);

  ObligationKind kind_;
  Iterations iterations_;
  Solver* solver_;
  Facts facts_;
  std::optional<Result> failure_;
};

// Whether `a` comes before `b`, over their common length; `if_equal` where neither does.
Expr ComesBefore(const std::vector<Expr>& a, const std::vector<Expr>& b, bool if_equal);

}  // namespace doorbell::verify
