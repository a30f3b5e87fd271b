// Guesses who writes a given byte, by dividing its offset down by the strides. A guess is only
// ever checked, so a bad one costs a proof and never makes one.
#pragma once

#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

// For a kernel's threads. Takes each digit as it stands in `target`, so that one guess serves all
// the stores that fill the gaps between the strides. Digits whose sum `guard` limits, such as a
// ragged column, are found together. The digits appear in the result only through `target`.
Substitution ThreadWitness(const Expr& offset, const Expr& guard, const Expr& target,
                           const std::vector<Variable>& digits);

// For a plan's iterations. Goes as far as it can by each stride in turn, so slices may overlap. A
// counter that does not move the offset takes its least value, or its greatest if `latest`.
Substitution IterationWitness(const Expr& offset, const Expr& target,
                              const std::vector<Variable>& counters, bool latest);

// `condition` at the witness, and false wherever the witness is out of range.
Expr AtWitness(const Expr& condition, const Substitution& witness);

}  // namespace doorbell::verify
