// Guesses who writes a given byte, by dividing its offset down by the strides. A guess is only
// ever checked, so a bad one costs a proof and never makes one.
#pragma once

#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

// How the stores are taken to lie.
enum class Layout {
  kPlain,
  // What lies in the gaps between the strides is left out, so the guess also serves stores that
  // fill those gaps.
  kWithGaps,
  // Where tiles overlap, each is taken to write its middle.
  kCentred,
  // The greatest stride is taken to move along two axes, as that of a diagonal does.
  kSheared,
};

// For a kernel's threads. `target` must not mention the digits. Digits whose sum `guard` limits,
// such as a ragged column, are found together. Those that do not move the offset are chosen to
// satisfy the guard. The offset's bent part is ignored.
Substitution ThreadWitness(const Expr& offset, const Expr& guard, const Expr& target,
                           const std::vector<Variable>& digits, Layout layout);

// For a plan's iterations. Goes as far as it can by each stride in turn, so slices may overlap. A
// counter that does not move the offset takes its least value, or its greatest if `latest`.
Substitution IterationWitness(const Expr& offset, const Expr& target,
                              const std::vector<Variable>& counters, bool latest);

// `condition` at the witness, and false wherever the witness is out of range.
Expr AtWitness(const Expr& condition, const Substitution& witness);

}  // namespace doorbell::verify
