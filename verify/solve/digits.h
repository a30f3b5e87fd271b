#pragma once

#include <set>
#include <string_view>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/solve/bisect.h"

namespace doorbell::verify {

// A condition that can be true exactly if the original can, and the original's variables in terms
// of its own.
struct DigitForm {
  // The condition as it stands.
  static DigitForm Of(const Expr& condition);

  // One that the condition has never had.
  Variable Fresh(std::string_view name, const Interval& range);
  // In the condition and in the originals.
  void Substitute(const Substitution& replacements);
  // An answer for this condition, as one for the original.
  Answer Restore(const Answer& answer) const;

  Expr condition;
  Substitution originals;
  std::set<Variable> taken;
};

// Wherever a variable x is divided by a constant m, writes x as m * q + r, and so on down. Chains
// of quotients, on which Z3 stalls, then vanish. The variables in `whole` are left alone.
void SplitDigits(DigitForm& form, const std::set<Variable>& whole = {});

// The reverse, where nothing tells the digits apart: if x < m and y appear only as x + m * y, that
// sum becomes one variable. Z3 then need not try a thread's index bit by bit.
void JoinDigits(DigitForm& form);

DigitForm ToDigitForm(const Expr& condition);

}  // namespace doorbell::verify
