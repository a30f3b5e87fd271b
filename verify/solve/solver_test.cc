#include "verify/solve/solver.h"

#include <array>
#include <atomic>

#include "base/diagnostic.h"
#include "base/int.h"
#include "fixtures/property.h"
#include "program/expr/expr.h"
#include "verify/solve/bisect.h"
#include "verify/solve/digits.h"
#include "verify/solve/smt.h"
#include "verify/solve/watchdog.h"

namespace doorbell::verify {
namespace {

using fixtures::PickInt;

Expr RandomValue(const Expr& x, const Expr& y, int depth) {
  if (depth == 0) return PickInt(0, 1) == 0 ? x + PickInt(-5, 5) : y * PickInt(-3, 3);
  const Expr a = RandomValue(x, y, depth - 1);
  const Expr b = RandomValue(x, y, PickInt(0, depth - 1));
  switch (PickInt(0, 5)) {
    case 0:
      return a / PickInt(2, 8);
    case 1:
      return a % PickInt(2, 8);
    case 2:
      return a * b;
    case 3:
      return b.Is(0) ? a : a / b;
    case 4:
      return Max(a, b);
    default:
      return a + b;
  }
}

RC_GTEST_PROP(Solver, EveryMethodAgreesWithTryingAllValues, ()) {
  const Variable x("x", {PickInt(-9, 0), PickInt(1, 20)});
  const Variable y("y", {-3, 4});
  const Expr condition =
      All({Equal(RandomValue(x, y, 2), PickInt(-4, 6)), Less(RandomValue(x, y, 2), 3)});
  std::optional<Assignment> least;
  for (Int a = x.range().most; a >= x.range().least; a += -1) {
    for (Int b = 4; b >= -3; b += -1) {
      if (condition.Evaluate({{x, a}, {y, b}}) != 0) least = {{x, a}, {y, b}};
    }
  }
  static Smt smt;
  for (const Encoding encoding : {Encoding::kIntegers, Encoding::kBitVectors}) {
    for (const Expr& form : {condition, ToDigitForm(condition).condition}) {
      const Answer answer = smt.Check(form, encoding, kSolverBudget / 10);
      RC_ASSERT(answer.status != (least ? Answer::kNone : Answer::kFound));
      if (answer.status == Answer::kFound) RC_ASSERT(form.Evaluate(answer.values) != 0);
    }
  }
  static Solver solver;
  for (const Answer& answer : {Bisect(condition, {x, y}, 10'000), solver.Find(condition, {x, y})}) {
    RC_ASSERT(answer.status == (least ? Answer::kFound : Answer::kNone));
    for (const auto& [variable, value] : least.value_or(Assignment())) {
      RC_ASSERT(Expr(variable).Evaluate(answer.values) == value);
    }
  }
}

TEST(Smt, TakesRemaindersAsTheyAreEvaluated) {
  const Variable x("x", {-9, 9});
  const Variable y("y", {-3, 3});
  // So large a dividend makes the remainder an atom.
  const Expr remainder = (Expr(x) + Int::Pow2(115) * Variable("zero", {0, 1})) % y;
  ASSERT_EQ(remainder.AsAtom()->kind, Atom::Kind::kRemainder);
  Smt smt;
  for (const auto& [a, b, expected] : {std::array{7, 3, 1}, {-7, 3, 2}, {7, -3, -2}, {-7, 0, -7}}) {
    const Expr at = All({Equal(x, a), Equal(y, b), Equal(Variable("zero", {0, 1}), 0)});
    EXPECT_EQ(remainder.Evaluate({{x, a}, {y, b}}), expected);
    for (const Encoding encoding : {Encoding::kIntegers, Encoding::kBitVectors}) {
      const Expr differs = All({at, Not(Equal(remainder, expected))});
      EXPECT_EQ(smt.Check(differs, encoding, kSolverBudget).status, Answer::kNone) << a << " " << b;
    }
  }
}

TEST(Smt, StopsAQueryThatItsBudgetDoesNotEndAndThenGoesOn) {
  const Variable p("p", {2, Int::Pow2(60)});
  const Expr factors_a_prime = Equal(Expr(p) * Variable("q", p.range()), Int::Pow2(107) - 1);
  Smt smt(std::chrono::milliseconds(300));
  EXPECT_EQ(smt.Check(factors_a_prime, Encoding::kBitVectors, UINT32_MAX).status, Answer::kUnknown);
  EXPECT_EQ(smt.stops(), 1);
  EXPECT_EQ(smt.Check(Equal(p, 5), Encoding::kIntegers, kSolverBudget).status, Answer::kFound);
}

TEST(Watchdog, CountsOnlyTheTimeThatTheWorkRuns) {
  std::atomic<bool> is_interrupted = false;
  const std::chrono::milliseconds allowance(50);
  Watchdog watchdog(allowance, [&] { is_interrupted = true; });
  EXPECT_TRUE(watchdog.Watch([&] { std::this_thread::sleep_for(4 * allowance); }));
  EXPECT_FALSE(watchdog.Watch([&] {
    while (!is_interrupted) {
    }
  }));
  EXPECT_TRUE(watchdog.Watch([] {}));
}

TEST(Smt, AnswersAlikeWhereverTheAtomsLie) {
  std::vector<Variable> padding;
  const auto answers = [&](int gap) {
    Smt smt;
    std::vector<Int> found;
    for (int round = 0; round < 6; ++round) {
      Expr sum;
      std::vector<Expr> conditions;
      for (int i = 0; i < 8; ++i) {
        for (int j = 0; j < gap; ++j) padding.push_back({std::to_string(padding.size()), {0, 1}});
        const Expr x = Variable(fmt::format("x{}", i), {0, 200});
        conditions.push_back(Any({Less(x, round + i), Less(100 + i, x), Less(sum, x)}));
        sum = sum + x;
      }
      conditions.push_back(Less(600 + round, sum));
      const Answer answer = smt.Check(All(conditions), Encoding::kIntegers, kSolverBudget);
      for (const auto& [variable, value] : answer.values) found.push_back(value);
    }
    return found;
  };
  const std::vector<Int> first = answers(0);
  EXPECT_FALSE(first.empty());
  for (const int gap : {1, 2}) EXPECT_TRUE(answers(gap) == first) << gap;
}

TEST(Solver, StopsOnceItsTotalBudgetIsSpent) {
  const Variable x("x", {0, 1000});
  Solver limited = Solver().Sibling("", 20'000);
  int answered = 0;
  const auto ask_many = [&] {
    for (; answered < 100; ++answered) limited.Find(Equal(Expr(x) * x, answered * answered));
  };
  EXPECT_THROW(ask_many(), LimitError);
  EXPECT_GT(answered, 0);
}

TEST(Solver, WalksWhatZ3CannotAffordAndOtherwiseSaysUnknown) {
  const auto factors = [](Int most) {
    return Equal(Expr(Variable("p", {2, most})) * Variable("q", {2, most}), most - 1);
  };
  Solver starved(1);
  EXPECT_EQ(starved.Find(factors(128)).status, Answer::kNone);
  EXPECT_EQ(starved.walks(), 1);
  EXPECT_EQ(starved.Find(factors(Int::Pow2(61))).status, Answer::kUnknown);
}

}  // namespace
}  // namespace doorbell::verify
