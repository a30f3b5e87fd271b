// Closed forms for the registers that a kernel's loop changes.
//
// One trip is run with a variable in each of them. A register that then has moved by an amount that
// mentions none of those variables moves by that in every trip, so nothing is guessed.
#pragma once

#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/state.h"

namespace doorbell::verify {

class Induction {
 public:
  Induction(State entry, const std::set<RegisterId>& changed, OpaqueValues& opaque);

  // The state from which to run that trip.
  State Generic() const;
  // `after` is the state in which it comes back to the top.
  void Learn(const State& after);

  // At the top of a trip. A register with no closed form is a new opaque value.
  State At(const Expr& trip) const;
  // `expr`, which is from that trial, in the given one.
  Expr In(const Expr& expr, const Expr& trip) const;

  bool HasForm(const RegisterId& id) const {
    return forms_.contains(id) || !variables_.contains(id);
  }
  bool HasWideForm() const { return has_wide_form_; }
  // Whether a register has no closed form although nothing opaque goes into it, as when it halves.
  bool LosesKnownValue() const { return loses_known_value_; }

  // The trips in which one of the tests in `condition`, from the trial, may flip.
  std::vector<Expr> LastTripGuesses(const Expr& condition) const;

 private:
  using Form = std::function<Expr(const Expr& trip)>;

  bool IsInvariant(const Expr& expr) const { return opaque_.MadeSince(made_before_, expr).empty(); }
  bool HasForms(const Expr& expr) const;
  Expr Exact(const RegisterId& id, const Expr& value) const;
  void LearnPair(const RegisterId& high, const std::map<RegisterId, Expr>& after);

  State entry_;
  OpaqueValues& opaque_;
  size_t made_before_ = 0;
  std::map<RegisterId, Variable> variables_;
  std::map<RegisterId, Form> forms_;
  bool has_wide_form_ = false;
  bool loses_known_value_ = false;
};

}  // namespace doorbell::verify
