// Works out the instructions that only compute. Where several together stand for one operation of
// the user's, such as a division, their result is that operation. Thread::Compute does the rest.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>

#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/exec/division.h"
#include "verify/exec/floats.h"
#include "verify/exec/premises.h"
#include "verify/exec/thread.h"
#include "verify/exec/wide_division.h"

namespace doorbell::verify {

class Arithmetic {
 public:
  explicit Arithmetic(Thread& thread);

  // For the thread's instruction in hand.
  void Compute();
  // `taken` is the condition of the jump at `node`. If one way leads to the slow path of a 64-bit
  // division, and no thread goes there, this is 1 or 0.
  Expr WithoutSlowPath(const FlowGraph::Node& node, const Expr& taken) const;

 private:
  // Each returns whether it has written the instruction's results.
  bool ComputeIdiom(const sass::Instruction& in);
  bool ComputeProduct(const sass::Instruction& in);
  bool ComputeCorrection(const sass::Instruction& in);
  bool ComputeWideDivision(const sass::Instruction& in);
  bool Give(const std::optional<Expr>& result);

  // Puts the user's operation in the place of the steps that have led to `result`.
  void Tidy(Expr& result);
  bool LeadsToSlowPath(int node) const;

  Thread& thread_;
  Premises premises_;
  Division division_;
  Floats floats_;
  // By the instruction that would start one.
  std::map<size_t, std::optional<WideDivision>> wide_divisions_;
  // The last that was started, and its operands as far as they have been read.
  const WideDivision* wide_ = nullptr;
  Expr wide_divisor_;
  std::array<Expr, 2> wide_dividend_;
  // Quotients and remainders. A choice that follows them is for a sign, or for a divisor of 0.
  std::set<Expr, ExprOrder> divided_;
};

}  // namespace doorbell::verify
