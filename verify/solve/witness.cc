#include "verify/solve/witness.h"

#include <algorithm>

#include "base/int.h"

namespace doorbell::verify {
namespace {

// One digit, or several whose weighted sum moves the offset as one.
struct Dimension {
  Int stride;
  Int extent;
  Expr sum;
  std::vector<Variable> digits;
};

Expr PartIn(const Expr& expr, const std::vector<Variable>& digits) {
  Expr part;
  for (const Variable& digit : digits) part = part + Expr(digit) * expr.CoefficientOf(digit);
  return part;
}

// From a conjunct `sum + constant < bound` whose sum is in proportion to its digits' part of
// `offset`.
std::optional<Dimension> GuardedDimension(const Expr& conjunct, const Expr& offset,
                                          const std::vector<Variable>& free) {
  const Expr negation = 1 - conjunct;
  const Atom* test = conjunct.AsAtom() != nullptr ? conjunct.AsAtom() : negation.AsAtom();
  if (test == nullptr || test->kind != Atom::Kind::kIsNegative) return std::nullopt;
  const Expr excess = test == conjunct.AsAtom() ? test->operands[0] : -test->operands[0] - 1;
  Dimension dimension{.extent = -excess.constant(), .sum = PartIn(excess, free)};
  std::ranges::copy_if(free, std::back_inserter(dimension.digits),
                       [&](auto& d) { return excess.CoefficientOf(d) != 0; });
  if (dimension.digits.size() < 2) return std::nullopt;
  dimension.stride =
      offset.CoefficientOf(dimension.digits[0]) / excess.CoefficientOf(dimension.digits[0]);
  if (dimension.stride <= 0 ||
      PartIn(offset, dimension.digits) != dimension.sum * dimension.stride) {
    return std::nullopt;
  }
  return dimension;
}

// Largest stride first. Digits that do not move the offset are left out.
std::vector<Dimension> Dimensions(const Expr& offset, const Expr& guard,
                                  std::vector<Variable> free) {
  std::vector<Dimension> dimensions;
  const bool is_conjunction = guard.AsAtom() != nullptr && guard.AsAtom()->kind == Atom::Kind::kAll;
  for (const Expr& conjunct : is_conjunction ? guard.AsAtom()->operands : std::vector{guard}) {
    const std::optional<Dimension> guarded = GuardedDimension(conjunct, offset, free);
    if (!guarded) continue;
    std::erase_if(free, [&](const Variable& digit) {
      return std::ranges::count(guarded->digits, digit) > 0;
    });
    dimensions.push_back(*guarded);
  }
  for (const Variable& digit : free) {
    const Int stride = offset.CoefficientOf(digit);
    const Int most = digit.range().most;
    // A falling digit is counted from its far end.
    if (stride != 0) {
      dimensions.push_back(
          {Abs(stride), most + 1, stride > 0 ? Expr(digit) : most - Expr(digit), {digit}});
    }
  }
  std::ranges::stable_sort(dimensions, std::greater(),
                           [](const Dimension& d) { return std::pair(d.stride, d.extent); });
  return dimensions;
}

// How far `target` lies past the offset's least value.
Expr Remainder(const Expr& offset, const Expr& target, const std::vector<Dimension>& dimensions,
               const Substitution& idle) {
  Expr least = offset;
  for (const Dimension& dimension : dimensions) least = least - dimension.sum * dimension.stride;
  return target - least.Substitute(idle);
}

// A dimension of one digit is that digit or its mirror image, and so is its own inverse.
Expr DigitFor(const Dimension& dimension, const Expr& value) {
  return dimension.sum.constant() + value * dimension.sum.CoefficientOf(dimension.digits[0]);
}

}  // namespace

Substitution ThreadWitness(const Expr& offset, const Expr& guard, const Expr& target,
                           const std::vector<Variable>& digits) {
  Substitution witness;
  for (const Variable& digit : digits) witness[digit] = 0;
  const std::vector<Dimension> dimensions = Dimensions(offset, guard, digits);
  Expr rest = Remainder(offset, target, dimensions, witness);
  for (const Dimension& dimension : dimensions) {
    const Expr value = rest / dimension.stride;
    rest = rest % dimension.stride;
    if (dimension.digits.size() == 1) {
      witness[dimension.digits[0]] = DigitFor(dimension, value % dimension.extent);
      continue;
    }
    for (const auto& [digit, guess] : ThreadWitness(dimension.sum, 1, value, dimension.digits)) {
      witness[digit] = guess;
    }
  }
  return witness;
}

Substitution IterationWitness(const Expr& offset, const Expr& target,
                              const std::vector<Variable>& counters, bool latest) {
  Substitution witness;
  for (const Variable& counter : counters) witness[counter] = latest ? counter.range().most : 0;
  const std::vector<Dimension> dimensions = Dimensions(offset, 1, counters);
  Expr rest = Remainder(offset, target, dimensions, witness);
  for (const Dimension& dimension : dimensions) {
    const Expr value = Min(rest / dimension.stride, dimension.extent - 1);
    rest = rest - value * dimension.stride;
    witness[dimension.digits[0]] = DigitFor(dimension, value);
  }
  return witness;
}

Expr AtWitness(const Expr& condition, const Substitution& witness) {
  std::vector<Expr> conjuncts = {condition.Substitute(witness)};
  for (const auto& [variable, value] : witness) {
    conjuncts.push_back(
        All({LessEqual(variable.range().least, value), LessEqual(value, variable.range().most)}));
  }
  return All(conjuncts);
}

}  // namespace doorbell::verify
