// What the branches that lead to the instruction in hand say of its operands, where ranges are
// silent.
//
// In `if (i >= 0) y[i / n] = 0`, the range of i may reach below 0, yet the division needs no sign.
// An answer holds only in threads that come here, which are all that can use its result. The
// instruction's own guard is no premise: what it leaves in a register matters on both sides.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

class Premises {
 public:
  // `rules_out` may say that a condition is never true here.
  explicit Premises(std::function<bool(const Expr&)> rules_out)
      : rules_out_(std::move(rules_out)) {}

  bool Imply(const Expr& condition) const;
  // 1 or 0 if they settle the condition, and otherwise the condition.
  Expr Settled(const Expr& condition) const;
  // The low `bits` of `value`, without the wrap if they show that there is none.
  Expr Unsigned(const Expr& value, int bits) const;

 private:
  std::function<bool(const Expr&)> rules_out_;
};

}  // namespace doorbell::verify
