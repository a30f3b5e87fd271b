// What is worked out about a loop's steps, against plain integers for every value of small
// variables.
#include "verify/exec/steps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/cycles.h"
#include "verify/solve/cases.h"
#include "verify/trace/remainders.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

const Int kWord = Int::Pow2(32);
const Variable kX("x", {0, 40});
const Variable kY("y", {-3, 3});

void ForAllValues(const std::vector<Variable>& variables,
                  const std::function<void(const Assignment&)>& visit) {
  for (Int index = 0; index < CountCases(variables) && !testing::Test::HasFailure(); index += 1) {
    visit(NthCase(variables, index));
  }
}

TEST(Steps, LeaveTheRegisterOutOfChoices) {
  const Expr once = Select(Less(kY, 0), kX + 4, kX);
  const Expr twice = Select(Equal(kY % 2, 0), once + 12, once - 8);
  const Expr step = StepOf(kX, twice);
  EXPECT_FALSE(step.Variables().contains(kX));
  EXPECT_EQ(StrideOf(step), 4);
  const std::vector<Expr> alternatives = AlternativesOf(twice);
  ForAllValues({kX, kY}, [&](const Assignment& values) {
    EXPECT_EQ((kX + step).Evaluate(values), twice.Evaluate(values));
    EXPECT_TRUE(std::ranges::any_of(alternatives, [&](const Expr& alternative) {
      return alternative.Evaluate(values) == twice.Evaluate(values);
    }));
  });
  EXPECT_TRUE(IngredientsOf(StepOf(kX, Select(Less(kY, 0), kX + 1, 0))).contains(kX));
}

TEST(Steps, OfAPairNeedTheCarry) {
  const Variable low("low", {0, kWord - 1});
  const Variable high("high", {0, kWord - 1});
  const Expr moves = Less(kY, 0);
  const Expr low_after = Select(moves, low + 8, low);
  EXPECT_EQ(StepOfPair(low, high, low_after, Select(moves, high + (low + 8) / kWord, high)),
            Select(moves, 8, 0));
  EXPECT_EQ(StepOfPair(low, high, low_after, high), std::nullopt);
}

TEST(Cycles, GiveTheValueOfEachTrip) {
  const Variable a("a", {0, kWord - 1});
  const Variable b("b", {0, kWord - 1});
  for (const Recurrences& recurrences :
       {Recurrences{{a, {kX, b}}, {b, {7, a}}}, Recurrences{{a, {2, (a + 1) % 5}}},
        Recurrences{{a, {kX, Wrapped(100 - a, 32)}}}, Recurrences{{a, {0, (a + 4) % 12}}}}) {
    const std::optional<std::vector<Expr>> cycle = CycleOf(a, recurrences);
    ASSERT_TRUE(cycle);
    Assignment now = {{kX, 9}};
    for (const auto& [variable, recurrence] : recurrences) {
      now[variable] = recurrence.first.Evaluate(now);
    }
    for (int trip = 0; trip < 20; ++trip) {
      EXPECT_EQ(ValueInCycle(*cycle, trip).Evaluate(now), now.at(a));
      const Assignment before = now;
      for (const auto& [variable, recurrence] : recurrences) {
        now[variable] = recurrence.after.Evaluate(before);
      }
    }
  }
  // It settles, but never returns to its first value.
  EXPECT_EQ(CycleOf(a, {{a, {8, a / 2}}}), std::nullopt);
}

TEST(Remainders, AreDroppedOnlyWhereTheyDoNotMatter) {
  const Expr n = kX * 3 + kY;
  for (const int sign : {1, -1}) {
    for (const int multiple : {-16, -4, 4, 6, 16}) {
      for (const int limit : {-33, -16, -1, 0, 15, 16, 17, 48}) {
        const Expr value = n % 4 * sign + (n + 4) / 16 * multiple - limit;
        const Expr is_below = IsBelowZero(value);
        const Expr quotient = CoarseQuotient(value, 32);
        ForAllValues({kX, kY}, [&](const Assignment& values) {
          EXPECT_EQ(is_below.Evaluate(values), value.Evaluate(values) < 0 ? 1 : 0);
          EXPECT_EQ(quotient.Evaluate(values), value.Evaluate(values) / 32);
        });
      }
    }
  }
  EXPECT_EQ(IsBelowZero(kX % 4 + kX / 16 * 16 - 32), Less(kX, 32));
}

}  // namespace
}  // namespace doorbell::verify
