#include "encoder/sass/codec.h"

#include <gmock/gmock.h>

#include "encoder/sass/instruction.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"
#include "fixtures/custom_kernel.h"
#include "fixtures/errors.h"

namespace doorbell::sass {
namespace {

using testing::HasSubstr;

std::string ErrorFor(const Instruction& instruction) {
  return fixtures::ErrorOf([&] { Encode(instruction, kSm86); });
}

TEST(Codec, ReadsAndRewritesWhatNvccWrote) {
  for (const char* kernel : {"saxpy", "wide_index"}) {
    for (const auto& [word, text] : fixtures::ReadWords(kernel)) {
      const Instruction instruction = Decode(word, kSm86).value();
      EXPECT_EQ(Print(instruction, 0, kSm86), text);
      EXPECT_EQ(WordToString(Encode(instruction, kSm86)), WordToString(word));
    }
  }
}

// nvdisasm prints neither, so these words are from ptxas.
TEST(Codec, PlacesControlCodesAndDescriptorsAsPtxasDoes) {
  EXPECT_EQ(WordToString(Encode({.op = Op::kLdg,
                                 .d = R(0),
                                 .a = WithPart(R(4), kPair),
                                 .descriptor = UR(4),
                                 .size = kS8,
                                 .control = {1, false, 2, 0, 0}},
                                kSm86)),
            "0000a2000c1e1300_0000000404007981");
  EXPECT_EQ(WordToString(Encode({.op = Op::kStg,
                                 .a = WithPart(R(4), kPair),
                                 .b = R(12),
                                 .descriptor = UR(8),
                                 .size = kB64,
                                 .control = {4, false}},
                                kSm86)),
            "000fe8000c101b08_0000000c04007986");
  EXPECT_EQ(WordToString(Encode({.op = Op::kHadd2,
                                 .d = R(7),
                                 .b = WithPart(R(10), kLowHalf),
                                 .to = kF32,
                                 .control = {.stall = 4, .wait_mask = 0x20}},
                                kSm86)),
            "020fc80000004100_2000000aff077230");
}

TEST(Codec, EveryBitOfAWordCounts) {
  for (const fixtures::ListedWord& listed : fixtures::ReadWords("wide_index")) {
    for (int bit = 0; bit < 128; ++bit) {
      EXPECT_NE(Decode(listed.word ^ Word{1} << bit, kSm86), Decode(listed.word, kSm86))
          << listed.text << ' ' << bit;
    }
  }
}

TEST(Codec, CutsNothingToFit) {
  EXPECT_THAT(ErrorFor({.op = Op::kMov, .d = R(256), .b = kRz}), HasSubstr("does not fit"));
  EXPECT_THAT(ErrorFor({.op = Op::kMov, .d = R(0), .b = Imm(int64_t{1} << 32)}),
              HasSubstr("does not fit"));
  EXPECT_THAT(ErrorFor({.op = Op::kMov, .d = R(0), .b = Const(0x162)}), HasSubstr("misaligned"));
  EXPECT_THAT(ErrorFor({.op = Op::kMov, .d = R(0), .a = R(1), .b = kRz}), HasSubstr("wrong kind"));
  EXPECT_THAT(ErrorFor({.op = Op::kLds, .d = R(0), .a = R(1), .offset = 1 << 23}),
              HasSubstr("does not fit"));
}

TEST(Codec, RefusesWhatIsNotLegal) {
  EXPECT_THAT(ErrorFor({.op = Op::kLds, .d = R(2), .a = R(1), .size = kB128}),
              HasSubstr("misaligned"));
  EXPECT_THAT(ErrorFor({.op = Op::kLds, .d = R(0), .a = R(1), .size = 7}),
              HasSubstr("does not fit"));
  EXPECT_THAT(ErrorFor({.control = {.stall = 12, .yields = false}}), HasSubstr("must yield"));
  EXPECT_THAT(ErrorFor({.op = Op::kSts, .a = R(0), .b = R(1), .control = {.write_barrier = 0}}),
              HasSubstr("scoreboard"));
}

TEST(IsModelled, LeavesOutTheDriversReservedSharedMemory) {
  const auto move = [](int offset) {
    return Instruction{.op = Op::kMov, .d = R(0), .b = Const(offset)};
  };
  EXPECT_FALSE(IsModelled(move(0x124), kSm86));
  EXPECT_FALSE(IsModelled(move(0x6c), kSm90));
  EXPECT_TRUE(IsModelled(move(0x118), kSm86));
}

}  // namespace
}  // namespace doorbell::sass
