#include "encoder/cubin/fatbin.h"

#include <gmock/gmock.h>

#include <array>

#include "base/bytes.h"
#include "base/files.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/reader.h"
#include "fixtures/errors.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

using fixtures::ErrorOf;
using testing::HasSubstr;
using Compression = FatbinEntry::Compression;
using Reach = FatbinEntry::Reach;

Bytes StoredFatbin(const std::string& name) {
  return ReadFile("testdata/cubins/" + name + ".fatbin", 1 << 20);
}

TEST(Fatbin, GivesPlainAndLz4Entries) {
  const Bytes bytes = StoredFatbin("small");
  const std::vector<FatbinEntry> entries = ReadFatbin(bytes);
  EXPECT_EQ(DescribeEntries(entries), "sm_75, sm_80, compute_75");

  const FatbinEntry& cubin = *ChooseEntry(entries, kSm86);
  EXPECT_EQ(cubin.compression, Compression::kNone);
  const Module module = ReadCubin(Unpack(cubin));
  EXPECT_EQ(module.target, &kSm86);
  EXPECT_EQ(module.binary_sm, 80);
  EXPECT_EQ(module.virtual_sm, 75);

  const FatbinEntry& ptx = *ChooseEntry(entries, kSm90);
  EXPECT_EQ(ptx.compression, Compression::kLz4);
  EXPECT_THAT(ptx.ptxas_options, HasSubstr("--generate-line-info"));
  const std::string text(AsText(Unpack(ptx)));
  EXPECT_THAT(text, HasSubstr(".entry _Z7doublesPi("));
  EXPECT_EQ(text.find('\0'), std::string::npos);
}

TEST(Fatbin, GivesZstdEntries) {
  const Bytes bytes = StoredFatbin("linked");
  const std::vector<FatbinEntry> entries = ReadFatbin(bytes);
  for (const Target* target : kTargets) {
    const FatbinEntry& entry = *ChooseEntry(entries, *target);
    EXPECT_EQ(entry.compression, Compression::kZstd);
    EXPECT_EQ(ReadCubin(Unpack(entry)).binary_sm, target->sm);
  }
}

TEST(Fatbin, ChoosesByCudasRule) {
  const auto sm = [](int number, Reach reach = Reach::kLater) {
    return FatbinEntry{FatbinEntry::Kind::kCubin, number, reach};
  };
  const auto ptx = [](int number, Reach reach = Reach::kLater) {
    return FatbinEntry{FatbinEntry::Kind::kPtx, number, reach};
  };
  const auto choice = [](const Target& target, const std::vector<FatbinEntry>& entries) {
    const FatbinEntry* entry = ChooseEntry(entries, target);
    return entry == nullptr ? "none" : DescribeEntries({*entry});
  };
  EXPECT_EQ(choice(kSm86, {sm(80), sm(86), sm(87), ptx(86)}), "sm_86");
  EXPECT_EQ(choice(kSm86, {ptx(86), sm(80), sm(89)}), "sm_80");
  EXPECT_EQ(choice(kSm86, {sm(75), ptx(75), ptx(80), ptx(87), sm(90)}), "compute_80");
  EXPECT_EQ(choice(kSm86, {sm(75), sm(89), ptx(90), {FatbinEntry::Kind::kOther, 86}}), "none");
  EXPECT_EQ(choice(kSm86, {sm(80, Reach::kExact), ptx(80, Reach::kExact)}), "none");
  EXPECT_EQ(choice(kSm90, {sm(86), ptx(86), sm(100, Reach::kFamily)}), "compute_86");
  EXPECT_EQ(choice(kSm90, {sm(90), sm(90, Reach::kExact), ptx(90)}), "sm_90a");
}

TEST(Fatbin, IsSplitFromItsNeighbours) {
  const Bytes first = StoredFatbin("small");
  const Bytes second = StoredFatbin("linked");
  Bytes both = first;
  both.resize(both.size() + 8);
  both.insert(both.end(), second.begin(), second.end());
  const std::vector<ByteView> containers = SplitFatbins(both);
  ASSERT_EQ(containers.size(), 2);
  EXPECT_EQ(AsText(containers[0]), AsText(first));
  EXPECT_EQ(AsText(containers[1]), AsText(second));
  both.push_back(1);
  EXPECT_THAT(ErrorOf([&] { SplitFatbins(both); }), HasSubstr("magic number"));
}

TEST(Fatbin, IsFoundInMemoryWithoutALength) {
  const Bytes linked = StoredFatbin("linked");
  const Bytes input = StoredFatbin("small");
  EXPECT_EQ(FatbinAt(linked.data()).container.size(), linked.size());
  EXPECT_TRUE(FatbinAt("P").container.empty());

  const std::array<const void*, 2> inputs = {input.data(), nullptr};
  struct {
    uint32_t magic = 0x466243b1;
    uint32_t version = 2;
    const void* container;
    const void* inputs;
  } wrapper{.container = linked.data(), .inputs = inputs.data()};
  const FatbinInMemory found = FatbinAt(&wrapper);
  EXPECT_EQ(AsText(found.container), AsText(linked));
  ASSERT_EQ(found.link_inputs.size(), 1);
  EXPECT_EQ(AsText(found.link_inputs[0]), AsText(input));
  wrapper.version = 1;  // Then the last pointer is to a file's name.
  EXPECT_TRUE(FatbinAt(&wrapper).link_inputs.empty());
  wrapper.container = nullptr;
  EXPECT_THAT(ErrorOf([&] { FatbinAt(&wrapper); }), HasSubstr("does not point at a container"));
}

TEST(Fatbin, KnowsEveryTruncation) {
  const Bytes bytes = StoredFatbin("small");
  for (size_t size = 4; size < bytes.size(); size += 37) {
    ASSERT_THAT(ErrorOf([&] { ReadFatbin(ByteView(bytes).first(size)); }), HasSubstr("cut short"));
  }
}

TEST(Fatbin, UnpacksOnlyTheSizeThatItGivesAndNoMoreThanTheLimit) {
  for (const char* name : {"small", "linked"}) {
    const Bytes bytes = StoredFatbin(name);
    const FatbinEntry entry = ReadFatbin(bytes).back();
    const auto error_with = [&](uint64_t size) {
      FatbinEntry changed = entry;
      changed.unpacked_bytes = size;
      return ErrorOf([&] { Unpack(changed); });
    };
    EXPECT_EQ(error_with(entry.unpacked_bytes), "no error");
    EXPECT_THAT(error_with(entry.unpacked_bytes - 1), HasSubstr("does not decompress"));
    EXPECT_THAT(error_with(entry.unpacked_bytes + 1), HasSubstr("does not decompress"));
    EXPECT_THAT(error_with(kUnpackedLimit + 1), HasSubstr("the limit is 268435456"));
  }
}

}  // namespace
}  // namespace doorbell::cubin
