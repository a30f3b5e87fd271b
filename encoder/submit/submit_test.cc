#include <gmock/gmock.h>

#include "base/bytes.h"
#include "encoder/submit/channel_reader.h"
#include "encoder/submit/local_memory.h"
#include "encoder/submit/method_reader.h"
#include "encoder/submit/pushbuffer_writer.h"
#include "encoder/submit/qmd.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_reader.h"
#include "encoder/submit/qmd_writer.h"
#include "fixtures/errors.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "program/target/target.h"

namespace doorbell::submit {
namespace {

using fixtures::ErrorOf;
using testing::HasSubstr;

constexpr Qmd kQmd{.geometry = {{0x7fffffff, 65535, 3}, {128, 2, 1}},
                   .registers = 32,
                   .barriers = 1,
                   .shared_bytes = 9216,
                   .local_bytes = 96,
                   .program_address = 0x1'2345'6789'ab00,
                   .banks = {{{0xfe'0000'0100, 400}, {}, {}, {0x1'0000'0000'0040, 65536}}},
                   .site = 9,
                   .end_report = 0xab'0000'0010};

Bytes Written(const Target& target, const Qmd& qmd) {
  Bytes bytes(QmdLayoutOf(target).bytes);
  WriteQmd(target, qmd, bytes);
  return bytes;
}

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
  for (const Target* target : kTargets) {
    Bytes bytes = Written(*target, kQmd);
    EXPECT_EQ(ReadQmd(*target, bytes), kQmd);
    const QmdLayout& layout = QmdLayoutOf(*target);
    EXPECT_EQ(ReadField(bytes, layout.min_shared_config), 5);  // 16 KiB.
    // 64 KiB for six blocks, or 100 KiB for eight.
    EXPECT_EQ(ReadField(bytes, layout.target_shared_config), target == &kSm86 ? 17 : 26);
    bytes[0] |= 1;
    EXPECT_THAT(ErrorOf([&] { ReadQmd(*target, bytes); }), HasSubstr("bit 0 is set"));
  }
}

TEST(Qmd, Version4ShiftsItsBankAddresses) {
  const Bytes bytes = Written(kSm90, kQmd);
  EXPECT_EQ(Load<uint64_t>(&bytes[1536 / 8]), 0xfe'0000'0100 >> 6 | uint64_t{25} << 51);
  EXPECT_EQ(Load<uint32_t>(&bytes[416 / 8]), 0x9009);
  EXPECT_EQ(Load<uint32_t>(&bytes[544 / 8]), 1 << 24 | (96 + 0x240));
}

TEST(Qmd, CutsNothingToFit) {
  Qmd qmd = kQmd;
  qmd.banks[3].base += 16;
  EXPECT_THAT(ErrorOf([&] { Written(kSm90, qmd); }), HasSubstr("misaligned"));
  qmd.geometry.grid[1] = 65536;
  EXPECT_THAT(ErrorOf([&] { Written(kSm86, qmd); }),
              HasSubstr("65536 does not fit in CTA_RASTER_HEIGHT"));
}

TEST(Qmd, PatchingTheGridPlacesChangesTheGrid) {
  for (const Target* target : kTargets) {
    const auto written = [&](const Qmd& qmd) {
      Bytes bank(target->bank.parameters);
      WriteBank0(*target, {}, qmd, 0, {}, bank);
      return std::array{Written(*target, qmd), bank};
    };
    auto patched = written(kQmd);
    Qmd other = kQmd;
    other.geometry.grid = {5, 6, 7};
    for (size_t axis = 0; axis < 3; ++axis) {
      for (const auto& [in_bank0, offset, bytes] : GridPlaces(*target, axis)) {
        std::memcpy(&patched[in_bank0][offset], &other.geometry.grid[axis], bytes);
      }
    }
    EXPECT_EQ(patched, written(other));
  }
}

TEST(Qmd, ARetargetedCopyIsAsIfWrittenAfresh) {
  for (const Target* target : kTargets) {
    const auto written = [&](const Qmd& qmd, std::string_view parameters) {
      Bytes bank(target->bank.parameters + parameters.size());
      WriteBank0(*target, {}, qmd, 0, AsBytes(parameters), bank);
      return std::array{Written(*target, qmd), bank};
    };
    Qmd next = kQmd;
    next.banks[0].base = 0x1'0000'0200;
    next.end_report = 0x20;
    auto copy = written(kQmd, "abcd");
    Retarget(*target, next.banks[0].base, next.end_report, AsBytes("wxyz"), copy[0], copy[1]);
    EXPECT_EQ(copy, written(next, "wxyz"));
  }
}

TEST(Bank0, HoldsWhatPtxasReadsOnSm90) {
  Bytes bank(0x214);
  WriteBank0(kSm90, {}, kQmd, 512, AsBytes("abcd"), bank);
  EXPECT_EQ(Load<uint32_t>(&bank[0x2C]), 512);
  EXPECT_EQ(Load<uint64_t>(&bank[0xD0]), kQmd.banks[3].base);
  EXPECT_EQ(Load<float>(&bank[0x158]), 1);
  EXPECT_EQ(Load<Dim3>(&bank[0x15C]), kQmd.geometry.grid);
  EXPECT_EQ(Load<uint64_t>(&bank[0x198]), 0xfe'0000'0310);
  EXPECT_EQ(Load<uint64_t>(&bank[0x1A0]), 0xfe'0000'0313);
  EXPECT_EQ(AsText(bank).substr(0x210), "abcd");
}

struct Recorder : Channel {
  void Launch(const Qmd&, const Banks& banks) override { bank3 = AsText(banks[3]); }
  void WaitForIdle() override {}
  void InvalidateData() override {}
  void Execute(const Semaphore&) override {}

  std::string bank3;
};

TEST(Channel, BindsBanksAndNeedsMemoryForStacks) {
  const auto launch = [](uint64_t local_memory) {
    Build build = BuildAt(0x1000);
    build.manifest.target = &kSm90;
    Regions& regions = build.manifest.regions;
    regions.program = {0x2000, 16};
    regions.qmd = {0x3000, 384};
    regions.semaphores = {0x4000, 16};
    regions.local_memory = {uint64_t{1} << 32, local_memory};
    build.program.assign(16, 'c');
    Qmd qmd = kQmd;
    qmd.end_report = 0;
    qmd.banks = {{regions.qmd, {}, {}, regions.program}};
    build.qmd = Written(kSm90, qmd);
    WriteSubmissions(PlanSubmissions(1, false), std::vector<uint64_t>{0x3000}, build);
    Recorder recorder;
    const std::string error = ErrorOf([&] { ReadChannel(build, recorder); });
    return recorder.bank3.empty() ? error : recorder.bank3;
  };
  // 672 bytes for each of 32 lanes, 64 warps and 144 SMs.
  EXPECT_EQ(LocalMemoryBytes(kSm90, 96), 672 * 32 * 64 * 144);
  EXPECT_EQ(launch(LocalMemoryBytes(kSm90, 96)), std::string(16, 'c'));
  EXPECT_THAT(launch(LocalMemoryBytes(kSm90, 64)), HasSubstr("too small for the launch's stacks"));
  EXPECT_THAT(launch(0), HasSubstr("NON_THROTTLED_A has not been sent"));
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

TEST(Pushbuffer, HasBarriersOnlyWhereAskedAndAtTheEndOfASubmission) {
  for (const bool profiled : {false, true}) {
    Build build = BuildAt(0x1000);
    build.manifest.profiled = profiled;
    build.manifest.regions.gpfifo.bytes = 32;
    WriteSubmissions(std::array<Submission, 2>{{{0, 4}, {4, 1}}}, std::vector<uint64_t>(5), build,
                     {false, true, false, true, true});
    std::string sent;
    for (const auto& [method, value] : MethodsOf(build)) {
      if (method == kSendSignalingPcas2B) sent += 'L';
      if (method == kInvalidateShaderCaches) sent += '|';
      if (method == kSemaphoreExecute) sent += (value & kWaitFirst) != 0 ? 'W' : 't';
    }
    EXPECT_EQ(sent, profiled ? "WLtL|WLtL|WWL|W" : "LL|LL|WL|W");
  }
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
  // A submission takes 16 words, and a launch 5, or 11 with timestamps.
  EXPECT_EQ(PlanSubmissions(419'428, false), (std::vector<Submission>{{0, 419'427}, {419'427, 1}}));
  EXPECT_EQ(PlanSubmissions(5, true, 48), (std::vector<Submission>{{0, 2}, {2, 2}, {4, 1}}));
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
