#pragma once

#include <array>
#include <vector>

#include "verify/prover.h"

namespace doorbell::verify {

// A repeat, by the ordinals of the first and last instance in its body.
struct RepeatSpan {
  size_t first;
  size_t last;
  Int count;

  friend bool operator==(const RepeatSpan&, const RepeatSpan&) = default;
};

// A source launch over the iterations that one launch template stands for. Its geometry is
// constant. Its arguments are the source's own, in terms of the counters of its repeats.
struct Instance {
  Place place;
  std::vector<RepeatSpan> repeats;  // One for each of the place's counters.
  size_t site = 0;
  size_t image = 0;
  std::array<Int, 3> grid;
  std::array<Int, 3> block;
  std::vector<Argument> arguments;

  const std::vector<Variable>& counters() const { return place.context.counters; }
  // With some counters replaced.
  Instance Substituted(const Substitution& replacements) const;
  // One iteration. A counter that is left out is 0.
  Instance Iteration(const Assignment& values) const;
};

std::vector<Argument> Substituted(std::vector<Argument> arguments,
                                  const Substitution& replacements);

}  // namespace doorbell::verify
