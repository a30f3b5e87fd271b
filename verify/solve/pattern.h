// A set of bytes, told by who touches them. The store `if (i < n) y[i] = 0` of a float is
//
//     {.offset = 4 * (thread + 256 * block), .width = 4, .guard = thread + 256 * block < n,
//      .digits = {block, thread}}
//
// It holds `width` bytes from `offset`, for all values of the digits and steps at which the guard
// is true. Any other variable, as `n` is here, is the pattern's *context*: the set depends on it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/solve/byte_runs.h"

namespace doorbell::verify {

struct Pattern {
  Expr offset;
  Int width;
  Expr guard = 1;
  std::vector<Variable> digits;  // They choose a thread.
  std::vector<Variable> steps;   // They choose among that thread's accesses, as a loop's trip does.

  std::vector<Variable> DigitsAndSteps() const;
  Interval Hull() const;
};

// The same bytes in fewer patterns. It undoes unrolling: patterns whose offsets and comparisons
// differ by even amounts become one, with a new step whose name starts with `name`.
std::vector<Pattern> Folded(std::vector<Pattern> patterns, const std::string& name);

// The bytes of a pattern that has no context, or nothing if that takes more than `budget`, which is
// as for Enumerate. A digit that only lengthens a run of bytes is not walked.
std::optional<ByteRuns> BytesOf(Pattern pattern, int64_t& budget);

}  // namespace doorbell::verify
