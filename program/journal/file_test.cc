#include "program/journal/file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "base/bytes.h"
#include "fixtures/errors.h"
#include "program/journal/events.h"

namespace doorbell::journal {
namespace {

using fixtures::ErrorOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string NewPath() {
  std::string path =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove(path);
  return path;
}

TEST(JournalFile, GivesBackALaunch) {
  const std::string path = NewPath();
  const Bytes parameters(16, 7);
  Writer writer(path);
  writer.Append(Allocated{0x1000, 400});
  writer.Append(ModuleUsed{AsBytes("cubin")});
  writer.Append(KernelUsed{0, "scale"});
  writer.Append(Launched{0, {1, 2, 3}, {4, 5, 6}, 64, parameters, {{8, {0, -4}}}, {0}, true});

  const Journal journal(path);
  ASSERT_EQ(journal.events().size(), 4);
  EXPECT_EQ(std::get<KernelUsed>(journal.events()[2]).symbol, "scale");
  const auto& launch = std::get<Launched>(journal.events()[3]);
  EXPECT_THAT(launch.grid, ElementsAre(1, 2, 3));
  EXPECT_THAT(launch.block, ElementsAre(4, 5, 6));
  EXPECT_EQ(launch.shared_bytes, 64);
  EXPECT_EQ(AsText(launch.parameters), AsText(parameters));
  EXPECT_EQ(launch.pointers.at(0).position, 8);
  EXPECT_EQ(launch.pointers.at(0).target.offset, -4);
  EXPECT_THAT(launch.written, ElementsAre(0));
  EXPECT_TRUE(launch.is_repeat);
}

TEST(JournalFile, KeepsRepeatedDataOnce) {
  const std::string path = NewPath();
  const Bytes data(100'000, 1);
  Writer writer(path);
  writer.Append(Allocated{0x1000, data.size()});
  for (int i = 0; i < 50; ++i) writer.Append(Uploaded{{0, 0}, data});

  EXPECT_LT(std::filesystem::file_size(path), data.size() + 5'000);
  const Journal journal(path);
  EXPECT_EQ(std::get<Uploaded>(journal.events()[1]).data.data(),
            std::get<Uploaded>(journal.events()[50]).data.data());
}

TEST(JournalFile, RefusesAFileThatIsCutShort) {
  const std::string path = NewPath();
  Writer(path).Append(Refused{"a reason"});
  for (const uint64_t size : {std::filesystem::file_size(path) - 1, uint64_t{20}, uint64_t{0}}) {
    std::filesystem::resize_file(path, size);
    EXPECT_THAT(ErrorOf([&] { const Journal journal(path); }), HasSubstr("damaged"));
  }
}

TEST(JournalFile, RefusesACopyOutsideItsAllocation) {
  const std::string path = NewPath();
  Writer writer(path);
  writer.Append(Allocated{0x1000, 8});
  writer.Append(Uploaded{{0, 5}, AsBytes("four")});
  EXPECT_THAT(ErrorOf([&] { const Journal journal(path); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace doorbell::journal
