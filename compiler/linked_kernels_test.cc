// Kernels from -rdc and -G builds, from a plan through the prover and a stored build to the
// simulator. testdata/cubins/linked.cu has their source.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "compiler/build_directory.h"
#include "compiler/compile.h"
#include "compiler/simulator.h"
#include "fixtures/pipeline.h"

namespace doorbell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LinkedKernels : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  bool IsDebug() const { return std::get<0>(GetParam()) == "debug"; }
  std::string Declare(const std::string& kernel, const std::string& more = "") const {
    return fmt::format("kernel {}(out: i32*{}) from \"{}.fatbin\"\n", kernel, more,
                       std::get<0>(GetParam()));
  }
  // Four threads, with four elements to write.
  std::string Launch(const std::string& kernel) const {
    return Declare(kernel) + kernel + "<<<1, 4>>>(s)\n";
  }
  Report Checked(const std::string& text) const {
    return Check(ParsePlan("testdata/cubins/t.plan", fmt::format("target {}\nstate s : i32[4]\n{}",
                                                                 std::get<1>(GetParam()), text)),
                 {.searches_for_faults = false});
  }
  static std::vector<int32_t> Simulate(const Report& report) {
    EXPECT_NE(report.verdict, Verdict::kRefuted) << fixtures::Messages(report);
    const Build build = Emit(report.verified ? *report.verified : report.unproved.value());
    const std::string directory = testing::TempDir() + "/linked";
    SaveBuild(build, directory);
    Build loaded = LoadBuild(directory);
    EXPECT_TRUE(loaded.images == build.images);
    Simulator gpu(std::move(loaded));
    gpu.Run();
    return fixtures::ValuesOf<int32_t>(gpu.Read("s"));
  }
  std::vector<int32_t> Result(const std::string& text) const { return Simulate(Checked(text)); }
  std::vector<int32_t> ProvedResult(const std::string& text) const {
    const Report report = Checked(text);
    EXPECT_EQ(report.verdict, Verdict::kProved) << fixtures::Messages(report);
    return Simulate(report);
  }
};

INSTANTIATE_TEST_SUITE_P(Builds, LinkedKernels,
                         testing::Combine(testing::Values("linked", "debug"),
                                          testing::Values("sm_86", "sm_90")));

TEST_P(LinkedKernels, DirectCallsAreProved) {
  EXPECT_THAT(ProvedResult(Launch("calls")), ElementsAre(30, 32, 34, 36));
  EXPECT_THAT(ProvedResult(Launch("nests")), ElementsAre(0, 4, 8, 12));
  EXPECT_THAT(ProvedResult(Launch("switches")), ElementsAre(11, 22, 33, 44));
  EXPECT_THAT(ProvedResult(Launch("shares")), ElementsAre(301, 202, 103, 0));
}

TEST_P(LinkedKernels, AFaultInACalleeHasItsLine) {
  const std::string kernel = Declare("puts_at", ", shift: i32");
  EXPECT_THAT(ProvedResult(kernel + "puts_at<<<1, 3>>>(s, 1)"), ElementsAre(0, 1, 2, 3));
  const Report report = Checked(kernel + "puts_at<<<1, 4>>>(s, 1)");
  EXPECT_EQ(report.verdict, Verdict::kRefuted);
  EXPECT_THAT(fixtures::Messages(report), HasSubstr("linked_library.cu:8"));
}

TEST_P(LinkedKernels, AVariableIsBoundedByItself) {
  const std::string kernel = Declare("reads_past", ", index: i32");
  EXPECT_EQ(Checked(kernel + "reads_past<<<1, 1>>>(s, 3)").verdict, Verdict::kProved);
  EXPECT_EQ(Checked(kernel + "reads_past<<<1, 1>>>(s, 4)").verdict, Verdict::kRefuted);
  EXPECT_EQ(Checked(kernel + "reads_past<<<1, 1>>>(s, -1)").verdict, Verdict::kRefuted);
}

TEST_P(LinkedKernels, CallsInALoopAreFollowed) {
  const std::string kernel = Declare("loops", ", count: i32");
  EXPECT_THAT(ProvedResult(kernel + "loops<<<1, 1>>>(s, 4)"), ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(Checked(kernel + "loops<<<1, 1>>>(s, 5)").verdict, Verdict::kRefuted);
}

TEST_P(LinkedKernels, NoProofOutlivesAnOverwrittenReturnAddress) {
  const std::string kernel = Declare("stores_on_stack", ", index: i32");
  EXPECT_EQ(ProvedResult(kernel + "stores_on_stack<<<1, 1>>>(s, 1)").at(0), 19);
  const Report report =
      Checked("param i : i32 in 0..6\n" + kernel + "stores_on_stack<<<1, 1>>>(s, i)");
  EXPECT_EQ(report.verdict, Verdict::kUnknown);
  EXPECT_THAT(fixtures::Messages(report), HasSubstr("may overwrite a register that is saved"));
}

TEST_P(LinkedKernels, AStoreToAConstantIsNotProved) {
  const std::string kernel = Declare("writes_constant", ", which: i32");
  EXPECT_EQ(Checked(kernel + "writes_constant<<<1, 1>>>(s, 0)").verdict, Verdict::kProved);
  EXPECT_NE(Checked(kernel + "writes_constant<<<1, 1>>>(s, 1)").verdict, Verdict::kProved);
}

TEST_P(LinkedKernels, RecursionAndPointersRun) {
  EXPECT_THAT(Result(Launch("recurses")), ElementsAre(5, 8, 13, 21));
  EXPECT_THAT(Result(Launch("calls_pointers")), ElementsAre(20, 55, 20, 55));
  EXPECT_THAT(Result(Launch("calls_virtual")), ElementsAre(0, 4, 0, 4));
  EXPECT_THAT(
      Result(Declare("keeps_pointer") + "keeps_pointer<<<1, 1>>>(s)\n" + Launch("calls_kept")),
      ElementsAre(0, 4, 8, 12));
}

TEST_P(LinkedKernels, PointersToConstantsSuitEveryKernelOfTheModule) {
  EXPECT_THAT(Result(Launch("calls") + Launch("follows_constants") + Declare("keeps_pointer") +
                     "keeps_pointer<<<1, 1>>>(s)"),
              ElementsAre(57, 57, 57, 57));
}

// The simulator's number for the address would keep the store in bounds.
TEST_P(LinkedKernels, NoProofRestsOnAFunctionsAddress) {
  EXPECT_EQ(Checked(Declare("indexes_by_address") + "indexes_by_address<<<1, 1>>>(s)").verdict,
            Verdict::kUnknown);
}

TEST_P(LinkedKernels, PrintfAndAssertWork) {
  testing::internal::CaptureStdout();
  std::vector<int32_t> result;
  EXPECT_NO_THROW(result = ProvedResult(Launch("prints")));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "twice 2 is 4\n");
  EXPECT_THAT(result, ElementsAre(1, 1, 1, 1));
  const Report report = Checked("state t : i32[5]\n" + Declare("prints") + "prints<<<1, 5>>>(t)");
  EXPECT_EQ(report.verdict, Verdict::kRefuted);
  EXPECT_THAT(fixtures::Messages(report), HasSubstr("assert"));
}

TEST_P(LinkedKernels, ParametersMayTake32764Bytes) {
  std::vector<int> values(8188);
  std::iota(values.begin(), values.end(), 0);
  const Report report = Checked(
      "param last : i32 in 5..6\n" + Declare("takes_large", ", large: {i32[8188]}, last: i32") +
      fmt::format("takes_large<<<1, 4>>>(s, {{[{}]}}, last)", fmt::join(values, ", ")));
  // -G reads the struct through its generic address, which proofs do not follow.
  EXPECT_EQ(report.verdict, IsDebug() ? Verdict::kUnknown : Verdict::kProved)
      << fixtures::Messages(report);
  Simulator gpu(Emit(report.verified ? *report.verified : report.unproved.value()));
  gpu.Set("last", 5);
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("s")), ElementsAre(8192, 8193, 8194, 8195));
}

}  // namespace
}  // namespace doorbell
