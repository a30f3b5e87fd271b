#include "encoder/sass/flow.h"

#include <gmock/gmock.h>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {
namespace {

using testing::ElementsAre;

constexpr Instruction kExit{.op = Op::kExit};
constexpr Instruction kReturn{.op = Op::kRet, .a = R(4)};

Instruction Call(int64_t from, int64_t to) {
  return {.op = Op::kCall, .distance = (to - from - 1) * kWordBytes};
}
Instruction ReturnTo(int64_t index) {
  return {.op = Op::kMov, .d = R(4), .b = Imm(index * kWordBytes)};
}

TEST(Successors, AReturnAfterALongJumpGoesBackToTheRealCall) {
  const Code code = {ReturnTo(2), Call(1, 3), kExit, Call(3, 5), kExit, kReturn};
  EXPECT_THAT(Successors(code)[5], testing::Contains(2));
}

TEST(Successors, ANestedCallReturnsOnlyToItsOwnCaller) {
  const Code code = {ReturnTo(2), Call(1, 3), kExit, ReturnTo(5), Call(4, 6), kReturn, kReturn};
  EXPECT_THAT(Successors(code)[5], ElementsAre(2));
  EXPECT_THAT(Successors(code)[6], ElementsAre(5));
}

TEST(Successors, OnlyAnIndirectBranchHasListedTargets) {
  const Code code = {ReturnTo(2), Call(1, 3), kExit, kReturn, Instruction{.op = Op::kBrx}};
  EXPECT_THAT(
      Successors(code, {{0x10, {0}}, {0x40, {0x20}}}),
      ElementsAre(ElementsAre(1), ElementsAre(3), ElementsAre(), ElementsAre(2), ElementsAre(2)));
}

}  // namespace
}  // namespace doorbell::sass
