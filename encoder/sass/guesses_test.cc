#include "encoder/sass/guesses.h"

#include <gtest/gtest.h>

#include "encoder/sass/instruction.h"

namespace doorbell::sass {
namespace {

constexpr Instruction kLoad{.op = Op::kLds, .d = R(2), .a = R(0), .size = kB32};
constexpr Instruction kCopy{.op = Op::kMov, .d = R(4), .b = R(2)};
constexpr Instruction kSwap{
    .op = Op::kAtoms, .d = R(6), .a = R(0), .b = R(4), .c = R(5), .atomic = kAtomicCas};

TEST(GuessesForSwap, FollowsTheValueToWhatIsCompared) {
  EXPECT_TRUE(GuessesForSwap({kLoad, kCopy, kSwap}, 0));
  const Instruction leaves_early{.op = Op::kBra, .guard = P(0), .distance = 2 * kWordBytes};
  EXPECT_TRUE(GuessesForSwap({kLoad, leaves_early, kCopy, kSwap}, 0));
}

TEST(GuessesForSwap, IsFalseOfOtherLoads) {
  const Instruction to_stored{.op = Op::kMov, .d = R(5), .b = R(2)};
  const Instruction overwrite{.op = Op::kMov, .d = R(4), .b = Imm(0)};
  const Instruction add{.op = Op::kAtoms, .d = R(6), .a = R(0), .b = R(4)};
  EXPECT_FALSE(GuessesForSwap({kLoad, to_stored, kSwap}, 0));
  EXPECT_FALSE(GuessesForSwap({kLoad, kCopy, overwrite, kSwap}, 0));
  EXPECT_FALSE(GuessesForSwap({kLoad, kCopy, Instruction{.op = Op::kBar}, kSwap}, 0));
  EXPECT_FALSE(GuessesForSwap({kLoad, kCopy, add}, 0));
  EXPECT_FALSE(GuessesForSwap({kLoad, kCopy}, 0));
}

}  // namespace
}  // namespace doorbell::sass
