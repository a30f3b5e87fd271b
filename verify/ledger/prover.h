// Decides obligations, and keeps the worst and earliest outcome of each.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "program/verdict.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/obligation.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {

// Some iterations of one statement.
struct Place {
  Location location;
  Context context;
  std::vector<Expr> trips;  // Of each source loop, from 0. They order the iterations in time.
  std::vector<Assumption> assumptions;  // Nothing of these kinds is decided here.

  static Place InSource(const Location& location, const Context& context) {
    return {location, context, {context.counters.begin(), context.counters.end()}};
  }
  // The loop variables, then the params that `values` settle.
  std::vector<std::pair<std::string, Int>> Named(const Assignment& values) const;
  // The trips, then the params: a failure that is less in these is reported first.
  std::vector<Expr> Order() const;
  // The counters, then the params that `condition` mentions.
  std::vector<Variable> SearchOrder(const Expr& condition) const;
  // Such as "at i = 3, pos = 0: ", or nothing if Named is empty.
  std::string Describe(const Assignment& values) const;
};

class Prover {
 public:
  // Says what goes wrong for these values, or nothing if a concrete replay does not bear them out.
  using Explain = std::function<std::optional<Explanation>(const Assignment&)>;

  explicit Prover(unsigned budget) : solver_(budget) {}

  // Tries to show that `violation` is never true at `place`, and returns whether it did. A
  // counterexample is least in the place's counters, then in its params, then in `details`.
  // `subject` names the instruction, for an `unknown`.
  bool Decide(ObligationKind kind, const Place& place, const Expr& violation,
              const Explain& explain, const std::vector<Variable>& details = {},
              const std::string& subject = {});

  // For what is no fault but leaves a proof open: `unknown`, unless `doubt` is never true.
  bool RuleOut(ObligationKind kind, const Place& place, const Expr& doubt,
               const std::string& message);

  // These three leave a kind that the place assumes as `assumed`.
  void Proved(ObligationKind kind, const Place& place) { EntryFor(kind, place); }
  void Unknown(ObligationKind kind, const Place& place, const std::string& message);
  void Refuted(ObligationKind kind, const Place& place, const Explanation& explanation,
               const Assignment& values = {});
  // For a kernel of which nothing is decided: `unknown` in the first kind that is not assumed.
  void CannotFollow(const Place& place, const std::string& message);

  // Runs `attempt`, and returns the message of the first thing that it left unknown. That is not
  // recorded, since the caller has another way to try.
  std::optional<std::string> WhyUnknown(const std::function<void()>& attempt);
  // The same, but returns whether it left nothing unknown.
  bool Tentatively(const std::function<void()>& attempt);

  // True in the iterations where a failure would still be news.
  Expr Unsettled(ObligationKind kind, const Place& place);

  // For the report, where cases were walked and not solved.
  void NoteMethod(std::string text) { methods_.insert(std::move(text)); }
  const std::set<std::string>& methods() const { return methods_; }

  Solver& solver() { return solver_; }
  Verdict VerdictOf(ObligationKind kind) const;
  Verdict WorstVerdict() const;
  // In source order.
  std::vector<Obligation> obligations() const;

 private:
  struct Entry {
    Obligation obligation;
    std::vector<Int> order;  // Of its counterexample.
  };

  Entry& EntryFor(ObligationKind kind, const Place& place);

  Solver solver_;
  std::optional<std::string>* withheld_ = nullptr;  // During an attempt, its first unknown.
  std::set<std::string> methods_;
  std::map<std::tuple<Location::OrderKey, ObligationKind, std::optional<Assumption>>, Entry>
      entries_;
};

// Whether `a` comes before `b`, over their common length; `if_equal` where neither does.
Expr ComesBefore(const std::vector<Expr>& a, const std::vector<Expr>& b, bool if_equal);

}  // namespace doorbell::verify
