// A sample of the code in NVIDIA's libraries, of whichever the toolkit has. check_sass takes it
// all.
#include <gmock/gmock.h>

#include <filesystem>

#include "base/bytes.h"
#include "fixtures/tools.h"
#include "tools/cubin_finder.h"
#include "tools/sass_survey.h"

namespace doorbell::tools {
namespace {

struct Library {
  std::string name;
  size_t every;  // Fatbins. It leaves about half a million instructions.
};

// A toolkit may have "libcurand.so.10" without the link "libcurand.so".
std::optional<std::string> Find(const std::string& name) {
  for (const char* folder : {"lib64", "lib"}) {
    const std::filesystem::path path = std::filesystem::path(std::getenv("CUDA_HOME")) / folder;
    if (!std::filesystem::is_directory(path)) continue;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().filename().string().starts_with("lib" + name + ".so")) return entry.path();
    }
  }
  return std::nullopt;
}

class Libraries : public testing::TestWithParam<Library> {};

TEST_P(Libraries, AreReadExactlyAndHaveNoHazard) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  DOORBELL_NEED_TOOL("DOORBELL_CUOBJDUMP");
  DOORBELL_NEED_TOOL("DOORBELL_NVDISASM");
  const std::optional<std::string> path = Find(GetParam().name);
  // Every toolkit that CI can get has cuRAND, so the test cannot pass by skipping all its cases.
  ASSERT_TRUE(path || GetParam().name != "curand" || std::getenv("CI") == nullptr)
      << "CI must have libcurand";
  if (!path) GTEST_SKIP() << "the toolkit has no lib" << GetParam().name;
  SassSurvey survey({});
  ForEachCubin(*path, GetParam().every,
               [&](ByteView cubin, const std::string& origin) { survey.Add(cubin, origin); });
  EXPECT_THAT(survey.by_target(), testing::Not(testing::IsEmpty()));
  for (const auto& [target, found] : survey.by_target()) {
    EXPECT_THAT(found.Contradictions(), testing::IsEmpty());
    EXPECT_GT(found.forms.modelled, 0.9 * found.forms.instructions);
    std::cout << found.Summary();
  }
}

INSTANTIATE_TEST_SUITE_P(Toolkit, Libraries,
                         testing::Values(Library{"cublasLt", 41},
                                         Library{"cudnn_engines_precompiled", 29},
                                         Library{"cufft", 2}, Library{"curand", 1},
                                         Library{"cusolver", 11}, Library{"cusparse", 19}),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace doorbell::tools
