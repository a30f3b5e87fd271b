// Each function against plain integers, for every value of small variables that lie across a word's
// edges.
#include "verify/trace/words.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/solve/cases.h"

namespace doorbell::verify {
namespace {

const Int kWord = Int::Pow2(32);
const Variable kX("x", {0, 15});
const Variable kY("y", {-3, 3});

void ForEachValue(const std::vector<Variable>& variables,
                  const std::function<void(const Assignment&)>& visit) {
  for (Int index = 0; index < CountCases(variables) && !testing::Test::HasFailure(); index += 1) {
    visit(NthCase(variables, index));
  }
}

// Sums that cross 0, 2^31 and 2^32, with strides that wrap and strides that do not.
std::vector<Expr> Samples() {
  std::vector<Expr> samples;
  for (const Int base : {Int(0), Int(-9), Int::Pow2(31) - 7, kWord - 5, 3 * kWord + 1}) {
    for (const Int stride : {Int(1), Int(12), Int(-4), Int::Pow2(29), kWord + 3}) {
      samples.push_back(Expr(kX) * stride + kY + base);
    }
  }
  samples.push_back(Expr(kX) * kY * Int::Pow2(30));
  samples.push_back(Select(Less(kY, 0), kX, Expr(kX) * 256 + kWord - 300));
  return samples;
}

TEST(Words, WrapAsTheMachineDoes) {
  for (const Expr& sample : Samples()) {
    for (const int bits : {1, 8, 16, 32, 64}) {
      const std::array wraps = {Reduced(sample, bits), Wrapped(sample, bits),
                                WrappedSigned(sample, bits)};
      ForEachValue({kX, kY}, [&](const Assignment& values) {
        const Int exact = sample.Evaluate(values);
        EXPECT_EQ((wraps[0].Evaluate(values) - exact) % Int::Pow2(bits), 0);
        EXPECT_EQ(wraps[1].Evaluate(values), exact % Int::Pow2(bits));
        EXPECT_EQ(wraps[2].Evaluate(values), WrapSigned(exact, bits));
        EXPECT_TRUE(wraps[1].Range().Contains(wraps[1].Evaluate(values)));
      });
    }
  }
}

TEST(Words, ShiftsThatStandForDivisionsAreExact) {
  const Variable n("n", {0, 700});
  for (const int divisor : {3, 7, 10, 641}) {
    for (const int bits : {9, 10, 12, 16, 33}) {
      // With few bits, or a multiplier that is one out, it is not that division for every n.
      for (const int error : {-1, 0, 1}) {
        const Expr product = Expr(n) * (CeilDiv(Int::Pow2(bits), divisor) + error);
        const Expr shifted = ShiftedRight(product, bits);
        ForEachValue({n}, [&](const Assignment& values) {
          EXPECT_EQ(shifted.Evaluate(values), product.Evaluate(values) / Int::Pow2(bits));
        });
      }
    }
  }
  EXPECT_EQ(ShiftedRight(Expr(n) * 0xaaaaaaab, 33), Expr(n) / 3);
}

TEST(Words, TwoComparisonsBecomeOneThatAgrees) {
  const Variable high("high", {-2, 2});
  for (const Int scale : {Int(1), Int::Pow2(30), Int::Pow2(31)}) {
    const Expr low = Expr(kY) * scale;
    const auto tests_of = [](const Expr& e) {
      return std::vector{Less(e, 0),      Less(0, e),  LessEqual(e, 0),
                         LessEqual(0, e), Equal(e, 0), Not(Equal(e, 0))};
    };
    for (const Expr& if_same : tests_of(low)) {
      for (const Expr& otherwise : tests_of(high)) {
        const Expr joined = SelectOrCompare(Equal(high, 0), if_same, otherwise);
        ForEachValue({high, kY}, [&](const Assignment& values) {
          EXPECT_EQ(joined.Evaluate(values),
                    (values.at(high) == 0 ? if_same : otherwise).Evaluate(values));
        });
      }
    }
  }
}

uint32_t LookUp(int table, const std::array<uint32_t, 3>& words) {
  uint32_t result = 0;
  for (int bit = 0; bit < 32; ++bit) {
    const uint32_t row =
        (words[0] >> bit & 1) * 4 + (words[1] >> bit & 1) * 2 + (words[2] >> bit & 1);
    result |= (static_cast<uint32_t>(table) >> row & 1) << bit;
  }
  return result;
}

TEST(Words, EveryTruthTableGivesTheRightBits) {
  const Variable small("small", {0, 3});
  const std::vector<std::array<Expr, 3>> operand_sets = {
      {Expr(small) * 6, Expr(kY) + 3, 0xf0},
      {Expr(small) * 16 + 1, Expr(kY) * 256 + Int::Pow2(31) + 768, Expr(small) - 8}};
  for (const std::array<Expr, 3>& operands : operand_sets) {
    for (int table = 0; table < 256; ++table) {
      const Expr result = BitwiseLogic(
          table, operands, [](Interval) -> Expr { throw std::logic_error("few bits are mixed"); });
      ForEachValue({small, kY}, [&](const Assignment& values) {
        const auto word = [&](int i) {
          return static_cast<uint32_t>(operands[i].Evaluate(values).LowBits());
        };
        EXPECT_EQ(result.Evaluate(values), LookUp(table, {word(0), word(1), word(2)})) << table;
      });
    }
  }
}

TEST(Words, BitsThatAreLeftOpaqueCanTakeTheirRealValue) {
  constexpr int kXor = 0x3c;
  // Both cross 0, so all but their low 4 bits are mixed.
  const std::array<Expr, 3> operands = {Expr(kY) * 16 + 5, (Expr(kX) - 8) * 16, 0};
  std::vector<Variable> opaque;
  const Expr result = BitwiseLogic(
      kXor, operands, [&](Interval range) { return opaque.emplace_back("opaque", range); });
  ASSERT_EQ(opaque.size(), 1U);
  ForEachValue({kX, kY}, [&](Assignment values) {
    const auto right = static_cast<uint32_t>(operands[0].Evaluate(values).LowBits() ^
                                             operands[1].Evaluate(values).LowBits());
    values[opaque[0]] = right >> 4;
    EXPECT_TRUE(opaque[0].range().Contains(right >> 4));
    EXPECT_EQ(result.Evaluate(values), right);
  });
}

}  // namespace
}  // namespace doorbell::verify
