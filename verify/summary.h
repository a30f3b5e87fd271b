// What every thread of a launch may touch, derived from the machine code.
#pragma once

#include "verify/thread.h"

namespace doorbell::verify {

struct Summary {
  Trace trace;
  // Thread ids are sums of digits, a bit wherever the block size allows, so that shifts and masks
  // leave offsets affine.
  ThreadIds ids;
  std::vector<Variable> block_digits;  // Most significant first, as are the next.
  std::vector<Variable> thread_digits;
  std::set<Variable> unconstrained;

  // The variables that pick out one execution of `access`.
  std::vector<Variable> DigitsOf(const Access& access) const;
  bool IsExact(const Access& access) const;
  bool IsLinear() const;
};

// Follows predication, early exits and counted loops. Throws Obstacle for anything else.
Summary Summarise(const Kernel& kernel, const Instance& launch, Solver& solver);

}  // namespace doorbell::verify
