#include "program/expr/expr.h"

#include <functional>

#include "base/diagnostic.h"
#include "base/int.h"
#include "fixtures/property.h"
#include "program/expr/work_limit.h"

namespace doorbell {
namespace {

using fixtures::PickInt;

// An expression, and its meaning with no simplification.
struct Sample {
  Expr expr;
  std::function<Int(Int x, Int y)> value;
};

template <typename OfExprs, typename OfInts>
Sample Combine(const Sample& a, const Sample& b, OfExprs of_exprs, OfInts of_ints) {
  return {of_exprs(a.expr, b.expr),
          [=](Int x, Int y) -> Int { return of_ints(a.value(x, y), b.value(x, y)); }};
}

Sample Constant(int value) {
  return {value, [=](Int, Int) { return value; }};
}

Sample Random(const Variable& x, const Variable& y, int depth) {
  if (depth == 0) {
    const int leaf = PickInt(0, 2);
    if (leaf == 0) return Constant(PickInt(-9, 9));
    return {leaf == 1 ? x : y, [=](Int a, Int b) { return leaf == 1 ? a : b; }};
  }
  const Sample a = Random(x, y, depth - 1);
  const Sample b = Random(x, y, PickInt(0, depth - 1));
  const Sample divisor = Constant(PickInt(1, 8) * (PickInt(0, 5) == 0 ? -1 : 1));
  switch (PickInt(0, 13)) {
    case 0:
      return Combine(a, b, std::minus(), std::minus());
    case 1:
      return Combine(a, b, std::multiplies(), std::multiplies());
    case 2:
    case 3:
      return Combine(a, divisor, std::divides(), std::divides());
    case 4:
      return Combine(a, divisor, std::modulus(), std::modulus());
    case 5:
      return Combine(a, divisor, std::multiplies(), std::multiplies());
    case 6:
      return Combine(
          a, b, [](auto p, auto q) { return q.Is(0) ? Expr(0) : p / q; },
          [](Int p, Int q) { return q == 0 ? 0 : p / q; });
    case 7:
      return Combine(a, b, Min, [](Int p, Int q) { return std::min(p, q); });
    case 8:
      return Combine(
          a, b,
          PickInt(0, 1) == 0 ? Less
                             : [](const Expr& p, const Expr& q) { return Not(Between(q, p, p)); },
          std::less());
    case 9:
      return Combine(a, b, Equal, std::equal_to());
    case 10:
      return Combine(
          a, b,
          [](auto p, auto q) {
            return Any({p, q});
          },
          [](Int p, Int q) { return p != 0 || q != 0; });
    default:
      return Combine(a, b, std::plus(), std::plus());
  }
}

RC_GTEST_PROP(Expr, KeepsItsMeaningThroughSimplification, ()) {
  const Variable x("x", {PickInt(-6, 2), PickInt(2, 12)});
  const Variable y("y", {0, PickInt(0, 3)});
  for (int round = 0; round < 8; ++round) {
    const Sample sample = Random(x, y, PickInt(1, 5));
    const Interval range = sample.expr.Range();
    const Int divisor = sample.expr.CommonDivisor();
    for (Int a = x.range().least; a <= x.range().most; a += 1) {
      const Expr at_a = sample.expr.Substitute({{x, a}});
      for (Int b = 0; b <= y.range().most; b += 1) {
        const Int value = sample.value(a, b);
        RC_ASSERT(sample.expr.Evaluate({{x, a}, {y, b}}) == value);
        RC_ASSERT(at_a.Evaluate({{y, b}}) == value);
        RC_ASSERT(range.Contains(value));
        RC_ASSERT((divisor == 0 ? value : value % divisor) == 0);
      }
    }
  }
}

// One round of a hash. Its result is below 2^62 if its input is, and no step of it reaches 2^127.
template <typename T>
T HashRound(int kind, const T& hash, const T& prime, Int factor, Int modulus) {
  switch (kind) {
    case 0:
      return (hash * factor + 12345) % modulus;
    case 1:
      return hash * factor / 65536 % modulus;
    case 2:
      return (hash * hash + 1) % modulus;
    case 3:
      return (hash + hash / 128) * factor % Int::Pow2(32);
    case 4:
      return -((hash * factor) % -modulus);
    default:
      return (hash * factor + 1) % prime;
  }
}

RC_GTEST_PROP(Expr, FollowsAHashWhoseValuesFit, ()) {
  const Variable seed("seed", {0, Int::Pow2(PickInt(1, 61))});
  const Variable prime("prime", {1, Int::Pow2(PickInt(1, 61))});
  const Assignment values = {{seed, seed.range().most - 1}, {prime, prime.range().most - 1}};
  const auto pick = [] { return Int::Pow2(PickInt(1, 61)) + PickInt(0, 9); };
  Expr hash = seed;
  Int expected = values.at(seed);
  for (int round = 0; round < 12; ++round) {
    const int kind = PickInt(0, 5);
    const Int factor = pick();
    const Int modulus = pick();
    hash = HashRound<Expr>(kind, hash, prime, factor, modulus);
    expected = HashRound<Int>(kind, expected, values.at(prime), factor, modulus);
    RC_ASSERT(hash.Range().Contains(expected));
  }
  RC_ASSERT(hash.Evaluate(values) == expected);
  RC_ASSERT(hash.Substitute({{prime, values.at(prime)}}).Evaluate(values) == expected);
  RC_ASSERT(hash.Substitute({values.begin(), values.end()}).Is(expected));
}

TEST(Expr, MultipliesSmallValuesThatHaveHugeTerms) {
  const Int start = Int::Pow2(60);
  const Variable x("x", {start - 3, start + 10});
  const Expr near = Expr(x) - start;
  EXPECT_EQ((near * near * near * near * near).Evaluate({{x, start - 2}}), -32);
  const Variable shift("shift", {100, 110});
  const Expr quotient = Expr(x) * x / Pow2(shift);
  EXPECT_TRUE((quotient * quotient).Range().Contains(Int::Pow2(40)));
}

TEST(Expr, StillRefusesAValueThatDoesNotFit) {
  const Expr x = Variable("x", {0, UINT64_MAX});
  EXPECT_THROW(x * x % 7, LimitError);
}

TEST(Expr, KnowsTheRangeOfAClamp) {
  const Expr x = Variable("x", {-1000, 1000});
  EXPECT_EQ(Min(Max(x, 0), 40).Range(), (Interval{0, 40}));
  EXPECT_EQ(Select(LessEqual(x, 7), x + 1, 0).Range(), (Interval{-999, 8}));
}

TEST(Expr, RejoinsTheHalvesOfAnAddress) {
  const Int word = Int::Pow2(32);
  const Expr pointer = Variable("pointer", {0, UINT64_MAX});
  const Expr offset = Variable("offset", {0, 1000});
  const auto low_word = [&](const Expr& value) { return value - value / word * word; };
  const Expr low_sum = low_word(pointer) + offset;
  EXPECT_EQ(low_word(low_sum) + (pointer / word + low_sum / word) * word, pointer + offset);
}

TEST(Expr, WideningRemovesAPeriod) {
  const Variable i("i", {0, 999});
  const Expr parity = (Expr(i) + 1) % 2;
  EXPECT_EQ(parity.Range(), (Interval{0, 1}));
  EXPECT_TRUE(parity.Substitute({{i, 2 * Expr(Variable("t", {0, 499}))}}).Is(1));
}

TEST(Expr, RefusesToGrowWithoutEnd) {
  Expr nested = Variable("i", {0, 9});
  const auto grow = [&] {
    for (int i = 0; i < 10'000; ++i) nested = (nested * nested + 3) % 10;
  };
  EXPECT_THROW(grow(), LimitError);
}

TEST(WorkLimit, StopsAlgebraOnlyWhileItLives) {
  const Variable x("x", {0, 9});
  const auto add_up = [&] {
    Expr sum;
    for (int i = 0; i < 100; ++i) sum = sum + x;
    return sum;
  };
  {
    const WorkLimit limit(50, "spent");
    EXPECT_THROW(add_up(), LimitError);
  }
  EXPECT_TRUE(add_up() == Expr(x) * 100);
}

}  // namespace
}  // namespace doorbell
