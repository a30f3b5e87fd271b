// Exact integer expressions over bounded variables, kept in a normal form.
//
// An Expr is a polynomial whose factors are atoms: variables, rounded-down quotients, tests and
// choices. A remainder is x - m * (x / m), so `32 * (t / 32) + t % 32` is simply `t`, and the two
// halves of a 64-bit address rejoin by algebra alone.
//
// Multiplied out, a small value may have huge terms that cancel, as a hash has after a few rounds.
// Before they can overflow, the value is sealed in one atom, a remainder, which keeps its range.
//
// Simplification uses the variables' ranges. An Expr therefore means nothing outside them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/int.h"

namespace doorbell {

struct Atom;
// Equal atoms are one object, so pointers compare them.
using AtomPtr = std::shared_ptr<const Atom>;

// Two variables are the same if their names, ranges and repeat depths are.
class Variable {
 public:
  // `repeat_depth` makes it the counter of a repeat that lies inside so many others.
  Variable(std::string name, Interval range, std::optional<size_t> repeat_depth = std::nullopt);
  explicit Variable(AtomPtr atom) : atom_(std::move(atom)) {}

  // For people and for files. Nothing is derived from it.
  const std::string& name() const;
  const Interval& range() const;
  std::optional<size_t> repeat_depth() const;
  const AtomPtr& atom() const { return atom_; }

  friend bool operator==(const Variable&, const Variable&) = default;
  friend bool operator<(const Variable& a, const Variable& b);

 private:
  AtomPtr atom_;
};

struct Term {
  Int coefficient;
  std::vector<AtomPtr> factors;

  friend bool operator==(const Term&, const Term&) = default;
};

class Expr;
using Assignment = std::map<Variable, Int>;
using Substitution = std::map<Variable, Expr>;

class Expr {
 public:
  Expr() = default;
  // NOLINTBEGIN(google-explicit-constructor): numbers and variables are expressions.
  Expr(Int constant) : constant_(constant) {}
  template <std::integral T>
  Expr(T constant) : constant_(constant) {}
  Expr(const Variable& variable);
  // NOLINTEND(google-explicit-constructor)
  Expr(Int constant, std::vector<Term> terms);

  Int constant() const { return constant_; }
  const std::vector<Term>& terms() const;
  bool IsConstant() const { return terms_ == nullptr; }
  bool Is(Int value) const { return IsConstant() && constant_ == value; }
  // The atom, if this is one atom and nothing more.
  const Atom* AsAtom() const;
  // A constant plus multiples of variables.
  bool IsAffine() const;
  // The multiple of `variable` that stands as a term of its own.
  Int CoefficientOf(const Variable& variable) const;

  // Holds every value, and perhaps more.
  Interval Range() const;
  // The sum of the terms' greatest magnitudes, and so a bound on every partial result.
  double Bulk() const;
  // Divides every value. It is 0 for the constant 0.
  Int CommonDivisor() const;
  std::set<Variable> Variables() const;
  // Every atom, each once, operands first.
  std::vector<AtomPtr> Atoms() const;

  // A variable that is left out takes its least value.
  Int Evaluate(const Assignment& values = {}) const;
  Expr Substitute(const Substitution& replacements) const;
  // With each choice on `condition` made as if that were `truth`.
  Expr Choosing(const Expr& condition, bool truth) const;

  friend bool operator==(const Expr& a, const Expr& b);
  // An arbitrary order that is the same in every run.
  friend bool Precedes(const Expr& a, const Expr& b);

 private:
  Int constant_;
  std::shared_ptr<const std::vector<Term>> terms_;
};

struct ExprOrder {
  bool operator()(const Expr& a, const Expr& b) const { return Precedes(a, b); }
};

struct Atom {
  enum class Kind {
    kVariable,
    kQuotient,    // operands[0] / operands[1], rounded down; 0 if the divisor is 0
    kIsNegative,  // 1 or 0, as are the next two
    kIsZero,
    kAll,
    kSelect,     // operands[0] ? operands[1] : operands[2]
    kRemainder,  // operands[0] less operands[1] times their kQuotient
  };

  Kind kind = Kind::kVariable;
  std::vector<Expr> operands;
  std::string name;
  Interval range;
  std::optional<size_t> repeat_depth;
  int depth = 0;
  uint64_t hash = 0;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr operator*(const Expr& a, const Expr& b);
// Rounds down; `%` follows it. Throws if the divisor is the constant 0.
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);
Expr CeilDiv(const Expr& a, const Expr& b);
Expr Min(const Expr& a, const Expr& b);
Expr Max(const Expr& a, const Expr& b);
// The exponent is clamped to 0..Int::kMaxExponent.
Expr Pow2(const Expr& exponent);

// Tests give 1 or 0. Any value but 0 counts as true.
Expr Less(const Expr& a, const Expr& b);
Expr LessEqual(const Expr& a, const Expr& b);
Expr Equal(const Expr& a, const Expr& b);
Expr Not(const Expr& a);
Expr All(const std::vector<Expr>& conditions);
Expr Any(const std::vector<Expr>& conditions);
Expr Select(const Expr& condition, const Expr& if_true, const Expr& if_false);
// least <= value <= most. Unlike Less, it is not settled from ranges, so that a solver decides it.
Expr Between(const Expr& least, const Expr& value, const Expr& most);

}  // namespace doorbell
