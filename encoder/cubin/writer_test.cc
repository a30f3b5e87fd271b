#include "encoder/cubin/writer.h"

#include <gmock/gmock.h>

#include <regex>

#include "base/bytes.h"
#include "base/files.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/process.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/symbols.h"
#include "fixtures/errors.h"
#include "fixtures/tools.h"
#include "program/target/image.h"

namespace doorbell::cubin {
namespace {

using testing::HasSubstr;

class Rewritten : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (Image& image : module_.kernels) image.lines.clear();
    WriteFiles({{ours_, WriteCubin(module_)}});
  }

  static std::string Output(const char* tool, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), std::getenv(tool));
    const Finished finished = RunProcess(arguments, ".", std::chrono::seconds(100));
    EXPECT_TRUE(finished.succeeded) << finished.output;
    return finished.output;
  }

  const std::string theirs_ = "testdata/cubins/features_13_" + GetParam() + ".cubin";
  const std::string ours_ = testing::TempDir() + "/ours.cubin";
  Module module_ = ReadCubin(ReadFile(theirs_, 1 << 20));
};

INSTANTIATE_TEST_SUITE_P(Targets, Rewritten, testing::Values("sm_86", "sm_90"));

TEST_P(Rewritten, ReadsBackTheSame) {
  const Module read = ReadCubin(ReadFile(ours_, 1 << 20));
  EXPECT_EQ(read.target, module_.target);
  EXPECT_TRUE(read.kernels == module_.kernels);
  EXPECT_EQ(read.variables, module_.variables);
  // Alone, and with no names for its variables.
  for (Image image : module_.kernels) {
    image.required_block = {3, 4, 8};
    image.max_threads = 96;
    EXPECT_TRUE(ReadCubin(WriteCubin({module_.target, {image}})).kernels.at(0) == image);
  }
}

TEST_P(Rewritten, KernelsMustAgreeOnWhatTheyShare) {
  Bytes globals = module_.kernels[1].globals;
  globals[0] ^= 1;
  module_.kernels[1].globals = globals;
  EXPECT_THAT(fixtures::ErrorOf([&] { WriteCubin(module_); }), HasSubstr("cannot share a cubin"));
  module_.kernels[1] = module_.kernels[0];
  EXPECT_THAT(fixtures::ErrorOf([&] { WriteCubin(module_); }), HasSubstr("twice"));
}

// From `start` up to the next blank line.
std::string Paragraph(const std::string& text, const std::string& start) {
  const size_t at = text.find(start);
  return at == std::string::npos ? "no " + start : text.substr(at, text.find("\n\n", at) - at);
}

TEST_P(Rewritten, CuobjdumpSeesWhatPtxasWrote) {
  DOORBELL_NEED_TOOL("DOORBELL_CUOBJDUMP");
  const std::string our_usage = Output("DOORBELL_CUOBJDUMP", {"-res-usage", ours_});
  const std::string their_usage = Output("DOORBELL_CUOBJDUMP", {"-res-usage", theirs_});
  const size_t start = their_usage.find("Function bounded:");
  EXPECT_THAT(our_usage,
              HasSubstr(their_usage.substr(start, their_usage.find("TEX", start) - start)));

  const std::string our_dump = Output("DOORBELL_CUOBJDUMP", {"-elf", ours_});
  const std::string their_dump = Output("DOORBELL_CUOBJDUMP", {"-elf", theirs_});
  const std::regex symbol_index("(PARAM_CBANK\n.*\n\tValue:\t)0x\\w+");
  for (const char* kernel : {"bounded", "jump", "stack", "pointed"}) {
    const auto attributes = [&](const std::string& dump) {
      return std::regex_replace(Paragraph(dump, fmt::format("\n.nv.info.{}\n", kernel)),
                                symbol_index, "$1");
    };
    EXPECT_THAT(attributes(our_dump), HasSubstr("EIATTR_EXIT_INSTR_OFFSETS"));
    EXPECT_EQ(attributes(our_dump), attributes(their_dump));
  }
  EXPECT_THAT(our_dump, testing::ContainsRegex("primes\\s+R_CUDA_G64\\s+0x4"));
}

TEST_P(Rewritten, NvdisasmListsIt) {
  DOORBELL_NEED_TOOL("DOORBELL_NVDISASM");
  WriteFiles({{ours_, WriteCubin({module_.target, {FindKernel(module_, "jump")}})}});
  const std::string listing = Output("DOORBELL_NVDISASM", {ours_});
  EXPECT_THAT(listing, testing::Not(HasSubstr("warning")));
  EXPECT_THAT(listing, HasSubstr(GetParam()));
  EXPECT_THAT(listing, testing::ContainsRegex("BRXU? .*BRANCH_TARGETS [^,]+,[^,]+,[^,]+\""));
}

}  // namespace
}  // namespace doorbell::cubin
