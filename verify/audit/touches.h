// What each template may touch, as the audits of ordering work it out.
#pragma once

#include "program/build/iteration_range.h"
#include "program/build/manifest.h"
#include "program/expr/expr.h"
#include "program/placement.h"
#include "verify/plan/verify.h"

namespace doorbell::verify {

// The addresses first..end, in terms of params and RepeatCounters.
struct TouchedBytes {
  Expr first;
  Expr end;
  bool is_written;
  Region within;
  IterationRange firsts;
  IterationRange ends;

  // Holds every byte of that iteration, in any run.
  Region In(std::span<const uint64_t> counters) const;
};

// By ordinal; nothing for a template that may touch anything.
using Touches = std::vector<std::optional<std::vector<TouchedBytes>>>;

// The build's list of launches and its kernels' globals must have been audited.
Touches TouchesOf(const VerifiedProgram& proved, const Build& build);

}  // namespace doorbell::verify
