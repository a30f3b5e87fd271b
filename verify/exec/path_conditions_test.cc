// Every function of three tests, as a truth table, against its diagram.
#include "verify/exec/path_conditions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {
namespace {

using Id = PathConditions::Id;
constexpr int kRows = 8;
constexpr int kTables = 1 << kRows;

class EveryFunction : public testing::Test {
 protected:
  EveryFunction() {
    for (int table = 0; table < kTables; ++table) {
      Id any = PathConditions::kNever;
      for (int row = 0; row < kRows; ++row) {
        Id all = PathConditions::kAlways;
        for (size_t i = 0; i < tests_.size(); ++i) {
          all = paths_.Both(all, paths_.Where((row >> i & 1) != 0 ? tests_[i] : Not(tests_[i])));
        }
        if ((table >> row & 1) != 0) any = paths_.Either(any, all);
      }
      ids_.push_back(any);
      tables_[any] = table;
    }
  }

  int TableOf(const Expr& condition) const {
    int table = 0;
    for (int row = 0; row < kRows; ++row) {
      const Assignment values = {
          {a_, (row & 1) != 0 ? 2 : 7}, {b_, (row & 2) != 0 ? 3 : 0}, {c_, row >> 2}};
      table |= (condition.Evaluate(values) != 0 ? 1 : 0) << row;
    }
    return table;
  }

  Variable a_{"a", {0, 9}};
  Variable b_{"b", {0, 9}};
  Variable c_{"c", {0, 1}};
  std::array<Expr, 3> tests_ = {Less(a_, 5), Equal(b_, 3), c_};
  PathConditions paths_;
  std::vector<Id> ids_;       // By table.
  std::map<Id, int> tables_;  // By id.
};

TEST_F(EveryFunction, HasOneDiagramThatMeansIt) {
  EXPECT_EQ(tables_.size(), size_t{kTables});
  for (int table = 0; table < kTables; ++table) {
    EXPECT_EQ(TableOf(paths_.ToExpr(ids_[table])), table);
    EXPECT_EQ(TableOf(paths_.ToExpr(paths_.Where(paths_.ToExpr(ids_[table])))), table);
    EXPECT_EQ(paths_.Unless(ids_[table]), ids_[kTables - 1 - table]);
  }
}

TEST_F(EveryFunction, CombinesWithEveryOther) {
  for (int a = 0; a < kTables; ++a) {
    for (int b = 0; b < kTables; ++b) {
      ASSERT_EQ(paths_.Both(ids_[a], ids_[b]), ids_[a & b]);
      ASSERT_EQ(paths_.Either(ids_[a], ids_[b]), ids_[a | b]);
      ASSERT_EQ(tables_.at(paths_.Given(ids_[a], ids_[b])) & b, a & b);
    }
  }
}

TEST_F(EveryFunction, SurelyHoldsWhereItHoldsEitherWay) {
  for (size_t open = 0; open < tests_.size(); ++open) {
    const auto is_open = [&](const Expr& test) {
      return test.Variables() == tests_[open].Variables();
    };
    for (int table = 0; table < kTables; ++table) {
      int sure = 0;
      for (int row = 0; row < kRows; ++row) {
        sure |= (table >> row & table >> (row ^ 1 << open) & 1) << row;
      }
      EXPECT_EQ(paths_.Surely(ids_[table], is_open), ids_[sure]);
    }
  }
}

}  // namespace
}  // namespace doorbell::verify
