// Makes variables for values that are not known, and says which values differ among lanes.
#pragma once

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

constexpr bool IsUniform(sass::Operand::Kind file) {
  return file == sass::Operand::Kind::kUniform || file == sass::Operand::Kind::kUniformPredicate;
}

class OpaqueValues {
 public:
  // Each value is listed in the trace, whose threads say what differs by lane.
  explicit OpaqueValues(Trace& trace)
      : trace_(trace),
        lane_digits_(trace.threads.lane_digits.begin(), trace.threads.lane_digits.end()),
        thread_digits_(trace.threads.thread_digits.begin(), trace.threads.thread_digits.end()) {}

  // `inputs` become what it depends on.
  Variable Make(Interval range, SharedBy scope = SharedBy::kThread,
                const std::vector<Expr>& inputs = {}, std::optional<OpaqueValue::Cell> cell = {});
  // Any value that the register could hold.
  Variable For(const sass::RegisterId& id);

  size_t count() const { return trace_.opaque.size(); }
  bool IsKnown(const Expr& expr) const { return trace_.IsKnown(expr); }
  // The opaque values in `expr` that were made after the first `count`.
  std::set<Variable> MadeSince(size_t count, const Expr& expr) const;
  bool DiffersByLane(const Expr& expr) const;
  // Which threads of a block are sure to agree on it: none, those of a warp, or all.
  SharedBy WhoShares(const Expr& expr) const;

 private:
  Trace& trace_;
  std::set<Variable> lane_digits_;    // With the opaque values that differ by lane.
  std::set<Variable> thread_digits_;  // With those that differ within a block.
};

}  // namespace doorbell::verify
