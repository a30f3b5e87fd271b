#include <gmock/gmock.h>

#include "encoder/submit/method_reader.h"
#include "encoder/submit/pushbuffer_writer.h"
#include "encoder/submit/qmd_reader.h"
#include "encoder/submit/qmd_writer.h"
#include "testdata/errors.h"

namespace doorbell::submit {
namespace {

using testdata::ErrorOf;
using testing::HasSubstr;

constexpr Qmd kQmd{{{0x7fffffff, 65535, 3}, {128, 2, 1}},
                   32,
                   1,
                   6144,
                   0x1'2345'6789'ab00,
                   {0xfe'0000'0100, 400},
                   9};

Build BuildAt(uint64_t base, const std::vector<uint32_t>& words = {}) {
  Build build{{.regions = {.pushbuffer = {base}, .gpfifo = {0, 16}}}};
  for (const uint32_t word : words) AppendBytes(build.pushbuffer, word);
  if (!words.empty()) AppendBytes<uint64_t>(build.gpfifo, base | words.size() << 42);
  return build;
}

std::vector<std::pair<uint32_t, uint32_t>> MethodsOf(const Build& build) {
  std::vector<std::pair<uint32_t, uint32_t>> calls;
  ReadMethods(build, [&](const MethodCall& call) { calls.emplace_back(call.method, call.value); });
  return calls;
}

TEST(Qmd, ReadsBackAsWritten) {
  Bytes bytes(kQmdBytes);
  WriteQmd(kQmd, bytes);
  const Qmd read = ReadQmd(bytes);
  EXPECT_EQ(std::tie(read.geometry, read.registers, read.barriers, read.shared_bytes,
                     read.program_address, read.bank0, read.site),
            std::tie(kQmd.geometry, kQmd.registers, kQmd.barriers, kQmd.shared_bytes,
                     kQmd.program_address, kQmd.bank0, kQmd.site));
  EXPECT_EQ(ReadField(bytes, field::kMinSharedConfig), 3);      // 8 KiB.
  EXPECT_EQ(ReadField(bytes, field::kTargetSharedConfig), 17);  // 64 KiB, for six blocks.
  bytes[512 / 8] |= 1;
  EXPECT_THAT(ErrorOf([&] { ReadQmd(bytes); }), HasSubstr("bit 512 is set"));
}

TEST(Qmd, CutsNothingToFit) {
  Bytes bytes(kQmdBytes);
  Qmd qmd = kQmd;
  qmd.geometry.grid[1] = 65536;
  EXPECT_THAT(ErrorOf([&] { WriteQmd(qmd, bytes); }),
              HasSubstr("65536 does not fit in CTA_RASTER_HEIGHT"));
}

TEST(Pushbuffer, SendsALaunchAsTheClassHeadersSay) {
  Build build = BuildAt(0xab'0000'1000);
  WriteSubmissions(PlanSubmissions(1, false), std::vector<uint64_t>{0x12'3456'7800}, build);
  std::vector<uint32_t> words(build.pushbuffer.size() / 4);
  std::memcpy(words.data(), build.pushbuffer.data(), build.pushbuffer.size());
  EXPECT_THAT(words,
              testing::ElementsAre(0x20012000, 0xC7C0, 0x200220A8, 0, 0, 0x200221EC, 0, 0,
                                   0x800020A6, 0x901125A6, 0x200120AD, 0x12345678, 0x800320B0,
                                   0x80142087, 0x801025A6, 0x20050017, 0, 0, 1, 0, 0x100001));
  EXPECT_EQ(Load<uint32_t>(build.gpfifo.data()), 0x1000);
  EXPECT_EQ(Load<uint32_t>(&build.gpfifo[4]), 21 << 10 | 0xab);
}

TEST(Pushbuffer, RefusesAddressesPast40Bits) {
  Build build = BuildAt(0);
  EXPECT_THROW(WriteSubmissions(PlanSubmissions(1, false), std::vector{uint64_t{1} << 40}, build),
               Error);
  build = BuildAt(uint64_t{1} << 40);
  EXPECT_THROW(WriteSubmissions(PlanSubmissions(0, false), {}, build), Error);
}

TEST(Submissions, AreSplitAtTheLongestSegment) {
  EXPECT_EQ(PlanSubmissions(0, false), (std::vector<Submission>{{0, 0}}));
  // A submission takes 16 words, and a launch 5, or 17 with timestamps.
  EXPECT_EQ(PlanSubmissions(419'428, false), (std::vector<Submission>{{0, 419'427}, {419'427, 1}}));
  EXPECT_EQ(PlanSubmissions(5, true, 50), (std::vector<Submission>{{0, 2}, {2, 2}, {4, 1}}));
}

TEST(Methods, AreReadInEveryHeaderForm) {
  const Build build =
      BuildAt(0x1000, {0x20022004, 1, 2, 0, 0x60022004, 3, 4, 0xA0032004, 5, 6, 7, 0x80082004});
  EXPECT_EQ(MethodsOf(build),
            (std::vector<std::pair<uint32_t, uint32_t>>{
                {16, 1}, {20, 2}, {16, 3}, {16, 4}, {16, 5}, {20, 6}, {20, 7}, {16, 8}}));
  EXPECT_THAT(ErrorOf([] {
                MethodsOf(BuildAt(0x1000, {0x20022004, 1}));
              }),
              HasSubstr("bad method header"));
  EXPECT_THAT(ErrorOf([] { MethodsOf(BuildAt(0x1000, {0xC0000000})); }),
              HasSubstr("bad method header"));
}

}  // namespace
}  // namespace doorbell::submit
