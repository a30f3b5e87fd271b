// Closed forms for the registers that a kernel's loop changes.
//
// One trip, the trial, is run with a variable in each of them. What comes back gives the form:
//
//     x comes back as          so in trip k it is
//     x + 256                  first + 256 k
//     c ? first : x            first
//     1 - x, or (x + 1) % 3    one of a cycle of values
//     x + i                    a sum, if i steps evenly
//     2 * i                    that, with the i of trip k - 1
//
// Each follows by induction from the trial alone. A register that has none is "lost".
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/state.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class Induction {
 public:
  // A lost word, or two that make one 64-bit value. Its expressions are the trial's.
  struct Lost {
    RegisterId low;
    std::optional<RegisterId> high;
    Expr first;
    Expr before;
    Expr after;
  };

  Induction(State entry, const std::set<RegisterId>& changed, OpaqueValues& opaque,
            const Trace& trace);
  // Its forms refer to it.
  Induction(const Induction&) = delete;

  // The state from which to run the trial.
  State Generic() const;
  // `after` is the state in which it comes back to the top.
  void Learn(const State& after, const Entrants& entrants);

  // The state for a second trial, in which the registers with forms have them, in a trip up to
  // `most`. A pointer then has its origin, so a load through it has its buffer's range.
  State Informed(Int most);
  void Relearn(const State& after);

  // At the top of a trip. A lost register is a new opaque value.
  State At(const Expr& trip) const;
  // `expr`, which is from the trial, in the given trip. Only registers with forms are replaced.
  Expr In(const Expr& expr, const Expr& trip) const;

  bool HasForm(const RegisterId& id) const {
    return forms_.contains(id) || !variables_.contains(id);
  }
  // Whether In() leaves nothing in `expr` that differs from trip to trip.
  bool HasForms(const Expr& expr) const;
  bool HasAllForms() const { return forms_.size() == variables_.size(); }
  // Those that keep their first values, though the loop writes them.
  const std::set<RegisterId>& steady() const { return steady_; }
  bool HasWideForm() const { return has_wide_form_; }
  // A test of raw data is left open in them, unless it is one of `repeats` or limits that data.
  std::vector<Lost> LostValues(const Expr& repeats) const;
  const Variable& VariableOf(const RegisterId& id) const { return variables_.at(id); }
  // The registers with forms all repeat after so many trips.
  Int period() const { return Int::Pow2(has_wide_form_ ? 64 : 33) * odd_period_; }
  // Whether unrolling would give a register plainer values, as when it halves or toggles.
  bool GainsByUnrolling() const { return gains_by_unrolling_; }

 private:
  using Form = std::function<Expr(const Expr& trip)>;
  struct Pair {
    RegisterId low;
    Expr first;
    Expr step;
  };

  // The values in `expr` that may differ from trip to trip.
  std::set<Variable> Changing(const Expr& expr) const;
  Expr First(const RegisterId& id) const;
  // The register whose carry goes into `high`, so that the two move as one 64-bit value.
  std::optional<Pair> PairWith(const RegisterId& high) const;
  void LearnSteady();
  void LearnEven();
  void LearnSums();
  void LearnCycles(const Entrants& entrants);
  void LearnDerived();
  bool LosesKnownValue() const;
  void OpenTestsOfData(std::vector<Lost>& lost, const Expr& repeats) const;
  // Returns false if the period would grow too long.
  bool AddPeriod(Int trips);

  State entry_;
  OpaqueValues& opaque_;
  const Trace& trace_;
  size_t made_before_ = 0;
  std::map<RegisterId, Variable> variables_;
  std::map<RegisterId, Expr> after_;
  std::map<RegisterId, Form> forms_;
  std::set<RegisterId> steady_;
  std::optional<Variable> trip_of_trial_;  // In the second.
  bool has_wide_form_ = false;
  Int odd_period_ = 1;
  bool gains_by_unrolling_ = false;
};

}  // namespace doorbell::verify
