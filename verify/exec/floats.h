// Follows f32 and f64 values as far as an index or a branch can gain from it.
//
// An operation on constants is worked out, so `ceilf((float)n / 32)` is a number where n is. RCP is
// approximate, so its result is the nearest float or either neighbour, as a variable picks. All
// that follows is worked out for each, until a division's refinement makes them one.
//
// Any other result is opaque, and is listed here with its FloatFacts. A float that is compared with
// an integer, or converted to one, gets a FloatPosition where those do not give its value.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/float_facts.h"
#include "verify/exec/float_math.h"
#include "verify/exec/float_positions.h"
#include "verify/exec/premises.h"
#include "verify/exec/thread.h"

namespace doorbell::verify {

class Floats {
 public:
  Floats(Thread& thread, const Premises& premises) : thread_(thread), premises_(premises) {}

  // For the thread's instruction in hand. Returns whether it has written the results.
  bool Compute();

 private:
  // An operation, given the values or the facts of its operands.
  using OnValues = std::function<std::optional<double>(const std::vector<double>&)>;
  using OnFacts = std::function<FloatFacts(const std::vector<FloatFacts>&)>;

  bool Arithmetic(const sass::Instruction& in, bool is_double);
  bool Extreme(const sass::Instruction& in);
  bool Reciprocal(const sass::Instruction& in);
  bool Compare(const sass::Instruction& in, bool is_double);
  std::optional<Expr> Order(const sass::Instruction& in, Precision precision);
  bool FromInteger(const sass::Instruction& in);
  bool FromFloat(const sass::Instruction& in);
  bool ToInteger(const sass::Instruction& in);
  bool Apply(const std::vector<sass::Operand>& operands, Precision from, Precision to,
             const OnValues& on_values, const OnFacts& on_facts);

  Expr BitsOf(const sass::Operand& operand, bool is_double);
  void WriteBits(const Expr& bits, bool is_double);
  // The result is opaque. Returns its bits.
  Expr WriteFacts(const FloatFacts& facts, Precision precision);
  FloatFacts FactsOf(const sass::Operand& operand, Precision precision);
  FloatFacts FactsOfBits(const Expr& bits, Precision precision, int depth = 0) const;
  FloatPosition PositionOf(const sass::Operand& operand, Precision precision);
  FloatPosition PositionOfBits(const Expr& bits, Precision precision, int depth = 0);
  // Makes values that are functions of the operands of the instruction in hand.
  std::function<Expr(Interval)> OpaqueFunctions();
  FloatAlgebra AlgebraOf(Precision precision) { return {precision, OpaqueFunctions()}; }
  // `of` applied to the values of `inputs`, if those depend on nothing but which reciprocals the
  // hardware gives.
  std::optional<Expr> ByReciprocal(
      const std::vector<Expr>& inputs,
      const std::function<std::optional<Expr>(const std::vector<Int>&)>& of) const;

  Thread& thread_;
  const Premises& premises_;
  std::set<Variable> reciprocals_;  // Each picks among three.
  // The next two have a part for f32 and one for f64.
  std::array<std::map<Expr, FloatFacts, ExprOrder>, 2> facts_;  // By their floats' bits.
  // Likewise, as instructions that keep subnormals see them, and as those that flush them do.
  std::array<std::array<std::map<Expr, FloatPosition, ExprOrder>, 2>, 2> positions_;
};

}  // namespace doorbell::verify
