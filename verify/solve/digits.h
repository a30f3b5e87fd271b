#pragma once

#include "program/expr/expr.h"

namespace doorbell::verify {

// A condition that can be true exactly if the original can, and the original's variables in terms
// of its own.
struct DigitForm {
  Expr condition;
  Substitution originals;
};

// Wherever a variable x is divided by a constant m, writes x as m * q + r, and so on down. Chains
// of quotients, on which Z3 stalls, then vanish.
DigitForm ToDigitForm(const Expr& condition);

}  // namespace doorbell::verify
