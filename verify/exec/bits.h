// The instructions that work on a word's bits, and the comparisons of their results.
//
// Bits that are mixed from several wide operands are opaque. But compilers mostly mix them in order
// to test them, as in (x | y) >= 0 for x >= 0 && y >= 0. So each result is listed with what it was
// made from, and such a test becomes one of the operands.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"

namespace doorbell::verify {

class Bits {
 public:
  explicit Bits(OpaqueValues& opaque) : opaque_(opaque) {}

  // As in the Machine of sass::Semantics.
  Expr Logic(int64_t table, const std::array<Expr, 3>& operands);
  Expr CountOnes(const Expr& value);
  Expr BitWidth(const Expr& value);
  Expr Reverse(const Expr& value);
  Expr Less(const Expr& a, const Expr& b) const;
  Expr Equal(const Expr& a, const Expr& b) const;

 private:
  struct Mixture {
    int64_t table;
    std::array<Expr, 3> operands;
  };

  Expr Mixed(const Mixture& mixture);
  const Mixture* MixtureOf(const Expr& word) const;
  // Whether `word`, read as signed, is negative. Mixtures are followed for `depth` steps.
  Expr SignOf(const Expr& word, int depth) const;
  // Whether none but the low `bits` of `word` are set.
  Expr FitsIn(const Expr& word, int bits, int depth) const;
  // a < limit, if `a` is a mixture whose operands tell.
  std::optional<Expr> IsBelow(const Expr& a, Int limit) const;
  // An opaque value that is a function of `inputs`.
  Expr Function(Interval range, const std::vector<Expr>& inputs);

  OpaqueValues& opaque_;
  std::map<Expr, Mixture, ExprOrder> mixtures_;  // By their results, reduced modulo 2^32.
};

}  // namespace doorbell::verify
