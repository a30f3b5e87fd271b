#include "compiler/build_directory.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "fixtures/errors.h"
#include "fixtures/pipeline.h"

namespace {

// After so many renames, the next one meets with `mishap`, which may return an errno.
int renames_left = -1;
int (*mishap)() = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): it takes the place of the C library's.
extern "C" int rename(const char* from, const char* to) noexcept {
  if (renames_left < 0 || renames_left-- > 0) return renameat(AT_FDCWD, from, AT_FDCWD, to);
  errno = mishap();
  return -1;
}

namespace doorbell {
namespace {

namespace fs = std::filesystem;

constexpr int kFiles = 7;

class BuildDirectory : public testing::Test {
 protected:
  BuildDirectory() { fs::remove_all(directory_); }

  int Entries() const {
    return static_cast<int>(std::distance(fs::directory_iterator(directory_), {}));
  }
  void Save(const Build& build, int renames = -1) const {
    renames_left = renames;
    SaveBuild(build, directory_);
  }

  const std::string directory_ = testing::TempDir() + "/build";
  const Build earlier_ = fixtures::BuildOf("state s : i32[4]\nfill(s, 1)");
  const Build later_ = fixtures::BuildOf("state s : i32[4]\nfor i in 0..3 { copy(s[i], s[3]) }");
};

TEST_F(BuildDirectory, AKillAtAnyStepLeavesTheEarlierBuild) {
  mishap = [] { return std::raise(SIGKILL); };
  for (int renames = 0; renames < kFiles; ++renames) {
    Save(earlier_);
    EXPECT_EQ(Entries(), kFiles);
    // The second is killed in what the first has left.
    for (const int step : {renames, kFiles - 1 - renames}) {
      EXPECT_EXIT(Save(later_, step), testing::KilledBySignal(SIGKILL), "");
      EXPECT_EQ(LoadBuild(directory_).qmd, earlier_.qmd);
    }
  }
  Save(later_);
  EXPECT_EQ(LoadBuild(directory_).qmd, later_.qmd);
}

TEST_F(BuildDirectory, AKilledFirstBuildIsRefused) {
  mishap = [] { return std::raise(SIGKILL); };
  EXPECT_EXIT(Save(later_, kFiles - 1), testing::KilledBySignal(SIGKILL), "");
  EXPECT_THAT(fixtures::ErrorOf([&] { LoadBuild(directory_); }),
              testing::HasSubstr("manifest.json"));
  // No manifest lists the files that it left, but the next build knows them for doorbell's.
  Save(earlier_);
  EXPECT_EQ(LoadBuild(directory_).qmd, earlier_.qmd);
}

TEST_F(BuildDirectory, AFullDiskAtAnyStepLeavesTheEarlierBuild) {
  mishap = [] { return ENOSPC; };
  for (int renames = 0; renames < kFiles; ++renames) {
    Save(earlier_);
    EXPECT_THAT(fixtures::ErrorOf([&] { Save(later_, renames); }), testing::HasSubstr("No space"));
    EXPECT_EQ(LoadBuild(directory_).qmd, earlier_.qmd);
  }
}

TEST_F(BuildDirectory, BuildsAndLoadsAtOnceTakeTurns) {
  Save(earlier_);
  const auto work = [&](const Build& build) {
    for (int round = 0; round < 20; ++round) {
      EXPECT_NO_THROW(SaveBuild(build, directory_));
      EXPECT_NO_THROW(LoadBuild(directory_));
    }
  };
  std::thread other(work, earlier_);
  work(later_);
  other.join();
  EXPECT_EQ(Entries(), kFiles);
}

}  // namespace
}  // namespace doorbell
