// What a launch is given, from the plan's text to the finished build.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/element_type.h"
#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell {

// What a pointer argument points into, and the only bytes that it may reach.
struct Bound {
  size_t buffer = 0;
  Expr bytes;
  bool is_const = false;
  std::string text;                     // As the user wrote the slice.
  ElementType type = ElementType::kU8;  // The buffer's own, whatever the slice is viewed as.
  // The range that a load of one whole element may rely on. A view made by `as` has none, but a
  // store through it must still keep to Buffer::elements.
  std::optional<Interval> elements;
};

// One number or pointer that a launch passes. A struct becomes one Argument for each of its fields.
struct Argument {
  std::string name;
  uint32_t position = 0;                 // Bytes from the first parameter.
  ElementType type = ElementType::kU64;  // An integer type; floats are passed as their bits.
  Expr value;                            // For a pointer, its byte offset in the buffer.
  std::optional<Bound> bound;            // Present for a pointer.
};

using Extents = std::array<Expr, 3>;

// A launch whose grid is empty is not sent.
inline Expr IsSent(const Extents& grid) { return All({grid[0], grid[1], grid[2]}); }

// A repeat, by the ordinals of the first and last launch template in its body.
struct RepeatSpan {
  size_t first;
  size_t last;
  Int count;

  friend bool operator==(const RepeatSpan&, const RepeatSpan&) = default;
};

// Counts the iterations of a repeat that lies inside `depth` others.
inline Variable RepeatCounter(size_t depth, Int count) {
  return {fmt::format("iteration {}", depth), {0, count - 1}, depth};
}
inline bool IsRepeatCounter(const Variable& variable) {
  return variable.repeat_depth().has_value();
}

// Whether an expression in repeats' counters also depends on what each run is given.
inline bool DependsOnRun(const Expr& expr) {
  for (const Variable& variable : expr.Variables()) {
    if (!IsRepeatCounter(variable)) return true;
  }
  return false;
}

// Substitutes `counters` into the expression, and 0 for every other repeat's counter. Params stay
// symbolic.
inline Expr AtIteration(const Expr& expr, Substitution counters = {}) {
  for (const Variable& variable : expr.Variables()) {
    if (IsRepeatCounter(variable)) counters.try_emplace(variable, 0);
  }
  return expr.Substitute(counters);
}

}  // namespace doorbell
