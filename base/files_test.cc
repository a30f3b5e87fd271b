#include "base/files.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace doorbell {
namespace {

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

}  // namespace
}  // namespace doorbell
