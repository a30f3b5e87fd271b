#include "encoder/sass/dependence.h"

#include <gtest/gtest.h>

#include "encoder/sass/parser.h"
#include "program/target/target.h"

namespace doorbell::sass {
namespace {

Timed TimedOf(std::string_view text, const Target& target) {
  return {Parse(text, 0, target), target};
}

struct Pair {
  const char* first;
  const char* second;
  int distance;
};

void ExpectDistances(const Target& target, const std::vector<Pair>& pairs) {
  for (const auto& [first, second, distance] : pairs) {
    EXPECT_EQ(LeastDistance(TimedOf(first, target), TimedOf(second, target)), distance)
        << target.name << ": " << first << "; " << second;
  }
}

constexpr const char* kCompare = "ISETP.NE.AND P0, PT, R0, RZ, PT";
constexpr const char* kCompareDoubles = "DSETP.LT.AND P0, PT, R2, R4, PT";
constexpr const char* kUniformSum = "UIADD3 UR4, UR5, 0x1, URZ";
constexpr const char* kDmma = "DMMA.8x8x4 R8, R4, R6, RZ";

// Each figure in these two is the least that ptxas keeps in cuBLAS and the test kernels.
TEST(Dependence, KeepsWhatPtxasKeepsOnBothTargets) {
  for (const Target* target : kTargets) {
    ExpectDistances(*target, {{kCompare, "@P0 STS [RZ], RZ", 13},
                              {kCompare, "VOTEU.ANY UP0, P0", 13},
                              {kCompare, "SEL R1, R2, R3, P0", 4},
                              {kCompare, kCompareDoubles, 7},
                              {"MOV R2, RZ", "DADD R4, R2, R2", 6},
                              {"MOV R2, RZ", "LDS R2, [RZ]", 6},
                              {"MOV R2, RZ", "S2R R2, SR_TID.X", 6},
                              {kUniformSum, "UMOV UR6, UR4", 7},
                              {kUniformSum, "ULDC UR4, c[0x0][0x0]", 7},
                              {kUniformSum, "UMOV UR5, 0x1", 3},
                              {"VOTEU.ANY UP0, PT", "@UP0 UIADD3 UR4, UR4, 0x1, URZ", 5}});
  }
}

TEST(Dependence, KeepsWhatPtxasKeepsWhereSm90HasNoScoreboard) {
  ExpectDistances(kSm90, {{"R2UR UR4, R0", "MOV R1, UR4", 13},
                          {kCompareDoubles, "SEL R1, R2, R3, P0", 6},
                          {kCompareDoubles, "@P0 EXIT", 14},
                          {kCompare, "DSETP.LT.AND P1, PT, R2, R4, P0", 13},
                          {"DADD R2, R4, R4", "MOV R2, RZ", 6},
                          {"DADD R2, R4, R4", "LDS R2, [RZ]", 10}});
}

TEST(Dependence, DmmaNeedsAScoreboardOnSm90Too) {
  EXPECT_TRUE(TimedOf(kDmma, kSm90).HasVariableLatency());
}

TEST(Dependence, ReductionsAndDmmasEachFinishInOrder) {
  const Timed sum = TimedOf("REDUX.SUM UR4, R0", kSm90);
  const Timed dmma = TimedOf(kDmma, kSm90);
  EXPECT_EQ(ImpliedByOrder(sum, sum, Wait::kResultWritten), Wait::kResultWritten);
  EXPECT_EQ(ImpliedByOrder(dmma, dmma, Wait::kResultWritten), Wait::kResultWritten);
  EXPECT_EQ(ImpliedByOrder(sum, dmma, Wait::kResultWritten), Wait::kNothing);
}

}  // namespace
}  // namespace doorbell::sass
