// Every instruction that nvcc makes of the test kernels, for both targets.
#include <gmock/gmock.h>

#include <filesystem>

#include "encoder/cubin/assemble.h"
#include "encoder/cubin/listing.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/writer.h"
#include "testdata/tools.h"
#include "tools/sass_tally.h"

namespace doorbell::tools {
namespace {

class Corpus : public testing::TestWithParam<const Target*> {
 protected:
  void SetUp() override {
    DOORBELL_NEED_TOOL("CUDA_HOME");
    DOORBELL_NEED_TOOL("DOORBELL_NVDISASM");
    for (const auto& file : std::filesystem::directory_iterator("testdata/kernels")) {
      if (file.path().extension() != ".cu") continue;
      modules_.push_back(cubin::ReadCubin(cubin::CompileWithNvcc(file.path(), "-O3", *GetParam())));
    }
    ASSERT_GE(modules_.size(), 100);
  }

  std::vector<Module> modules_;
};

TEST_P(Corpus, IsReadExactlyAndHasNoHazard) {
  std::vector<Image> kernels;
  for (const Module& module : modules_) {
    EXPECT_THAT(module.unsupported, testing::IsEmpty());
    kernels.insert(kernels.end(), module.kernels.begin(), module.kernels.end());
  }
  SassTally tally;
  TallySass(kernels, *GetParam(), tally);
  EXPECT_THAT(tally.problems, testing::IsEmpty());
  EXPECT_EQ(tally.modelled, tally.instructions);
  std::cout << tally.instructions << " instructions in " << tally.kernels << " kernels\n";
}

TEST_P(Corpus, SurvivesTextAndACubinOfOurOwn) {
  for (const Module& module : modules_) {
    const std::string text = cubin::PrintModule(module);
    EXPECT_THAT(text, testing::Not(testing::HasSubstr(".word")));
    const Module again = cubin::ReadCubin(cubin::WriteCubin(cubin::Assemble("listing", text)));
    EXPECT_TRUE(std::ranges::is_permutation(again.kernels, module.kernels))
        << module.kernels[0].name;
    EXPECT_TRUE(again.variables == module.variables) << module.kernels[0].name;
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Corpus, testing::ValuesIn(kTargets),
                         [](const auto& info) { return std::string(info.param->name); });

}  // namespace
}  // namespace doorbell::tools
