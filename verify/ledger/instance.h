#pragma once

#include <array>
#include <vector>

#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/ledger/prover.h"

namespace doorbell::verify {

// A source launch over the iterations that one launch template stands for. Its geometry is
// the same in all of them. Its arguments are the source's own, in terms of params and the counters
// of its repeats. A float param, or a float computed from params, is a variable that holds its
// bits.
struct Instance {
  Place place;                      // With what is required of params, and what is assumed.
  std::vector<RepeatSpan> repeats;  // One for each of the place's counters.
  size_t site = 0;
  size_t image = 0;
  Extents grid;  // It may depend on params, and where IsSent(grid) is false nothing runs.
  std::array<Int, 3> block;
  std::vector<Argument> arguments;
  Int dynamic_shared_bytes;

  const std::vector<Variable>& counters() const { return place.context.counters; }
  bool Assumes(ObligationKind kind) const {
    return FindAssumption(place.assumptions, kind) != nullptr;
  }
  // With some counters or params replaced.
  Instance Substituted(const Substitution& replacements) const;
  // One iteration of one run. A counter or param that is left out takes its least value.
  Instance Iteration(const Assignment& values) const;
};

std::vector<Argument> Substituted(std::vector<Argument> arguments,
                                  const Substitution& replacements);

}  // namespace doorbell::verify
