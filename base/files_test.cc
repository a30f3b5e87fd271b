#include "base/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/bytes.h"
#include "fixtures/errors.h"

namespace {

// After so many renames, the next one first meets with `mishap`, which may return an errno.
int renames_left = -1;
int (*mishap)() = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): it takes the place of the C library's.
extern "C" int rename(const char* from, const char* to) noexcept {
  errno = renames_left-- == 0 ? mishap() : 0;
  return errno != 0 ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

namespace doorbell {
namespace {

namespace fs = std::filesystem;
using fixtures::ErrorOf;
using testing::HasSubstr;

std::string TextOf(const std::string& path) { return std::string(AsText(ReadFile(path, 100))); }

TEST(WriteFiles, LeavesAloneWhatAnotherWriterWithItsProcessIdHasStaged) {
  const std::string directory = testing::TempDir() + "/";
  const std::string staged = directory + ".doorbell-" + std::to_string(getpid()) + "-0";
  std::ofstream(staged) << "theirs";
  WriteFiles({{directory + "a", AsBytes("first")}, {directory + "b", AsBytes("second")}});
  EXPECT_EQ(TextOf(directory + "a"), "first");
  EXPECT_EQ(TextOf(directory + "b"), "second");
  EXPECT_EQ(TextOf(staged), "theirs");
}

TEST(WriteFiles, RefusesTwoPathsToOneFile) {
  const std::string path = testing::TempDir() + "/target";
  fs::create_symlink(path, path + ".link");
  EXPECT_THAT(ErrorOf([&] {
                WriteFiles({{path, AsBytes("a")}, {path + ".link", AsBytes("b")}});
              }),
              HasSubstr("they are one file"));
  EXPECT_FALSE(fs::exists(path));
}

class MatchingFiles : public testing::Test {
 protected:
  using Texts = std::map<std::string, std::string>;
  static constexpr int kRenames = 6;  // Each of three files out, and each in.

  static Texts All(const std::string& text) { return {{"c", text}, {"h", text}, {"json", text}}; }

  void Write(const std::string& text, int renames = -1) const {
    renames_left = renames;
    WriteMatchingFiles({{directory_ / "c", AsBytes(text)},
                        {directory_ / "h", AsBytes(text)},
                        {directory_ / "json", AsBytes(text)}});
  }
  void StartWithOld() const {
    fs::remove_all(directory_);
    fs::create_directory(directory_);
    Write("old");
  }
  Texts Found() const {
    Texts texts;
    for (const fs::path& file : fs::directory_iterator(directory_)) {
      texts[file.filename()] = TextOf(file);
    }
    return texts;
  }

  const fs::path directory_ = testing::TempDir() + "/matching";
};

TEST_F(MatchingFiles, AKillAtAnyStepLeavesNoMixture) {
  mishap = [] { return std::raise(SIGKILL); };
  for (int renames = 0; renames < kRenames; ++renames) {
    StartWithOld();
    EXPECT_EXIT(Write("new", renames), testing::KilledBySignal(SIGKILL), "");
    Texts found = Found();
    std::erase_if(found, [](const auto& file) { return file.first.starts_with(".doorbell-"); });
    for (const auto& [name, text] : found) EXPECT_EQ(text, found.begin()->second) << renames;
    EXPECT_EQ(found.contains("c"), found.size() == 3) << renames;
  }
}

TEST_F(MatchingFiles, AnInterruptWaitsForTheWholeSet) {
  mishap = [] { return std::raise(SIGTERM); };
  for (int renames = 0; renames < kRenames; ++renames) {
    StartWithOld();
    EXPECT_EXIT(Write("new", renames), testing::KilledBySignal(SIGTERM), "");
    EXPECT_EQ(Found(), All("new"));
  }
}

TEST_F(MatchingFiles, AFailureAtAnyStepPutsTheEarlierFilesBack) {
  mishap = [] { return ENOSPC; };
  for (int renames = 0; renames < kRenames; ++renames) {
    StartWithOld();
    EXPECT_THAT(ErrorOf([&] { Write("new", renames); }), HasSubstr("No space"));
    EXPECT_EQ(Found(), All("old"));
  }
}

}  // namespace
}  // namespace doorbell
