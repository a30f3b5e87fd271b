#pragma once

#include <set>

#include "program/expr/expr.h"

namespace doorbell::verify {

// A condition that can be true exactly if the original can, and the original's variables in terms
// of its own.
struct DigitForm {
  // The condition as it stands.
  static DigitForm Of(const Expr& condition);

  // In the condition and in the originals.
  void Substitute(const Substitution& replacements);
  // The original's variables, given this one's.
  Assignment OriginalValues(const Assignment& values) const;

  Expr condition;
  Substitution originals;
};

// Wherever a variable x is divided by a constant m, writes x as m * q + r, and so on down. Chains
// of quotients, on which Z3 stalls, then vanish. The variables in `whole` are left alone.
void SplitDigits(DigitForm& form, const std::set<Variable>& whole = {});

// The reverse, where nothing tells the digits apart: if x < m and y appear only as x + m * y, that
// sum becomes one variable. Z3 then need not try a thread's index bit by bit.
void JoinDigits(DigitForm& form);

DigitForm ToDigitForm(const Expr& condition);

}  // namespace doorbell::verify
