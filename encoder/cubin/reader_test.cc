#include "encoder/cubin/reader.h"

#include <gmock/gmock.h>

#include <random>

#include "base/bytes.h"
#include "base/digest.h"
#include "base/files.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/symbols.h"
#include "fixtures/errors.h"
#include "program/target/image.h"
#include "program/target/system_function.h"

namespace doorbell::cubin {
namespace {

using fixtures::ErrorOf;
using testing::ElementsAre;
using testing::HasSubstr;

Bytes Stored(const std::string& name) {
  return ReadFile("testdata/cubins/features_" + name + ".cubin", 1 << 20);
}

class Features : public testing::TestWithParam<std::string> {
 protected:
  const Image& Kernel(const std::string& symbol) const { return FindKernel(module_, symbol); }
  std::string Refusal(const std::string& symbol) const {
    return ErrorOf([&] { Kernel(symbol); });
  }
  uint64_t OffsetOf(const std::string& variable) const {
    return module_.variables.at(variable).offset;
  }

  const Module module_ = ReadCubin(Stored(GetParam()));
};

INSTANTIATE_TEST_SUITE_P(Nvcc, Features,
                         testing::Values("12_sm_86", "12_sm_90", "13_sm_86", "13_sm_90"));

TEST_P(Features, Resources) {
  EXPECT_EQ(module_.target->name, GetParam().substr(3));
  const Image& image = Kernel("bounded");
  EXPECT_EQ(image.parameters, (std::vector<ParameterSlot>{{0, 1}, {8, 16}, {24, 8}}));
  EXPECT_EQ(image.parameter_bytes, 32);
  EXPECT_EQ(image.shared_bytes, 96 * 4);
  EXPECT_EQ(image.barriers, 1);
  EXPECT_EQ(image.max_threads, 96);
  EXPECT_THAT(image.registers, testing::AllOf(testing::Ge(8), testing::Le(12)));
  EXPECT_EQ(image.sha256, Sha256(image.code));
  EXPECT_EQ(image.local_bytes, 0);
  const Image& stack = Kernel("stack");
  EXPECT_EQ(stack.local_bytes, 80);
  EXPECT_EQ(stack.barriers + stack.shared_bytes, 0);
  EXPECT_EQ(stack.max_threads, std::nullopt);
  EXPECT_EQ(Kernel("recursive").local_bytes, 1024);
}

TEST_P(Features, BanksAndGlobals) {
  const Image& image = Kernel("tables");
  EXPECT_THAT(image.banks, ElementsAre(testing::Key(3), testing::Key(4)));
  EXPECT_THAT((Load<std::array<int, 4>>(image.banks.at(3).data())), ElementsAre(2, 3, 5, 7));
  EXPECT_EQ(module_.variables.at("weights"), (ModuleVariable{3, 0, 16}));
  EXPECT_THAT((Load<std::array<int, 3>>(&image.globals[OffsetOf("primes")])),
              ElementsAre(11, 13, 17));
  EXPECT_EQ(OffsetOf("calls") + 4, image.globals.size());
  EXPECT_EQ(image.relocations, (std::vector<Relocation>{{4, 0, OffsetOf("primes")},
                                                        {4, 8, OffsetOf("calls")},
                                                        {4, 16, OffsetOf("cursor")},
                                                        {4, 24, OffsetOf("$str")}}));
  EXPECT_THAT(image.global_pointers,
              ElementsAre(testing::Pair(OffsetOf("cursor"), OffsetOf("primes") + 4)));
}

TEST_P(Features, BranchTargetsAreThoseOfTheJumpTable) {
  const Image& image = Kernel("jump");
  ASSERT_EQ(image.branch_targets.size(), 1);
  EXPECT_THAT(image.branch_targets.begin()->second,
              testing::ElementsAreArray(Load<std::array<uint32_t, 3>>(image.banks.at(2).data())));
}

TEST_P(Features, LinesAreThoseOfTheKernelsOwnFile) {
  std::set<int> lines;
  for (const auto& [offset, source] : Kernel("tables").lines) {
    EXPECT_EQ(source.file, "features.cu");
    EXPECT_LT(offset, Kernel("tables").code.size());
    lines.insert(source.line);
  }
  EXPECT_THAT(lines, ElementsAre(24, 25, 26));
  EXPECT_EQ(Kernel("bounded").lines.at(0).line, 17);
}

TEST_P(Features, SystemFunctionsHaveTheirAddressesInABank) {
  EXPECT_THAT(Kernel("tables").system_calls, testing::IsEmpty());
  EXPECT_THAT(Kernel("allocates").system_calls, testing::Contains(SystemFunction::kMalloc));
  const Image& image = Kernel("prints");
  EXPECT_THAT(image.system_calls, ElementsAre(SystemFunction::kPrintf));
  EXPECT_THAT(image.string_literals, ElementsAre(OffsetOf("$str")));
  std::vector<uint64_t> slots(image.banks.at(4).size() / 8);
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = Load<uint64_t>(&image.banks.at(4)[8 * i]);
  EXPECT_THAT(slots, testing::Contains(SystemAddress(SystemFunction::kPrintf)));
}

TEST_P(Features, ParametersMayTakeMoreThan4KiB) {
  EXPECT_EQ(Kernel("large").parameters, (std::vector<ParameterSlot>{{0, 8}, {8, 4800}}));
}

TEST_P(Features, ArchitecturesAreThoseOfTheFlag) {
  EXPECT_EQ(module_.binary_sm, module_.target->sm);
  EXPECT_EQ(module_.virtual_sm, module_.target->sm);
}

TEST_P(Features, SymbolsMayBeCppNames) {
  for (const char* symbol : {"_ZN4math5twiceIfEEvPT_", "math::twice<float>(float*)",
                             "math::twice<float>", "twice< float >"}) {
    EXPECT_EQ(Kernel(symbol).name, "_ZN4math5twiceIfEEvPT_");
  }
  EXPECT_EQ(Kernel("math::fill(int *, const int *)").name, "_ZN4math4fillEPiPKi");
  EXPECT_EQ(Kernel("fill(int*, int const*)").name, "_ZN4math4fillEPiPKi");
  EXPECT_THAT(Refusal("fill"), HasSubstr("symbol: math::fill(int*); math::fill(int*, int const*)"));
  EXPECT_THAT(Refusal("fill(const)"), HasSubstr("no kernel 'fill(const)'"));
  EXPECT_THAT(Refusal("twice"), HasSubstr("ambiguous"));
  EXPECT_THAT(Refusal("ill"), HasSubstr("no kernel 'ill', only: allocates; bounded; jump"));
}

std::string ErrorIn(ByteView bytes) {
  return ErrorOf([&] { ReadCubin(bytes); });
}

TEST(Reader, SaysWhatAForeignFileIs) {
  EXPECT_THAT(ErrorIn({}), HasSubstr("empty"));
  EXPECT_THAT(ErrorIn(AsBytes(".version 8.0")), HasSubstr("not a cubin"));
  EXPECT_THAT(ErrorIn(AsBytes("\x50\xed\x55\xba\x01")), HasSubstr("it is a fatbin"));
  EXPECT_THAT(ErrorIn(ReadFile("/bin/sh", 1 << 24)), HasSubstr("host object or program"));
  Bytes bytes = Stored("13_sm_86");
  bytes[49] = 75;
  EXPECT_THAT(ErrorIn(bytes), HasSubstr("compiled for sm_75; the targets are sm_86, sm_90"));
}

TEST(Reader, KnowsEveryTruncation) {
  const Bytes bytes = Stored("13_sm_90");
  for (size_t size = bytes.size() - 1; size >= 4; size -= std::min<size_t>(size, 97)) {
    ASSERT_THAT(ErrorIn(ByteView(bytes).first(size)), HasSubstr("truncated")) << size;
  }
}

TEST(Reader, SurvivesDamage) {
  const Bytes whole = Stored("13_sm_86");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    Bytes bytes = whole;
    for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = random();
    refused += ErrorIn(bytes) != "no error";
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace doorbell::cubin
