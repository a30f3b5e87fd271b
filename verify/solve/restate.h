// Restates a condition so that its products stand as its author would have written them. For
//
//     i < rows * n   and   i / n >= rows
//
// it names the quotient q and the remainder r, and puts n * q + r for i:
//
//     0 <= r < n   and   n * q + r < rows * n   and   q >= rows
//
// Each step only renames, or uses what the condition itself demands. So any values that satisfy the
// original extend to values that satisfy the result.
#pragma once

#include "program/expr/expr.h"
#include "verify/solve/digits.h"

namespace doorbell::verify {

// Gives each variable the range that the condition's comparisons leave it.
void NarrowRanges(DigitForm& form);

// Afterwards nothing is divided by an unknown.
void NameQuotients(DigitForm& form);

}  // namespace doorbell::verify
