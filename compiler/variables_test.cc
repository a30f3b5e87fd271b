// Buffers that are kernels' variables, from a plan's text to a run. The kernels are in
// testdata/variables.cu.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "compiler/build_directory.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/tools.h"
#include "plan/load.h"
#include "verify/audit/emission.h"

namespace doorbell {
namespace {

using fixtures::ValuesOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kVariableKernels = R"(
kernel fir(y: i32*, x: const i32*) from @
kernel prefix(y: i32*) from @
kernel scatter(y: i32*) from @
kernel count() from @
kernel tabulate(scale: i32) from @
kernel look_up(y: i32*, x: const i32*) from @
kernel rotate(y: i32*) from @
static x : i32[5] = [1, 2, 4, 8, 16]
)";

class Variables : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { DOORBELL_NEED_TOOL("CUDA_HOME"); }

  // "@" stands for the kernels' file.
  static std::string Plan(const std::string& rest) {
    std::string text;
    for (const char c : fmt::format("target {}{}{}", GetParam(), kVariableKernels, rest)) {
      text += c == '@' ? "\"testdata/variables.cu\"" : std::string(1, c);
    }
    return text;
  }
  static std::string Outcome(const std::string& rest) { return fixtures::Outcome(Plan(rest)); }
  static std::string Messages(const std::string& rest) {
    return fixtures::Messages(Check(ParsePlan("t.plan", Plan(rest))));
  }
  static Build Stored(const std::string& rest) {
    const std::string directory = testing::TempDir() + "/variables_build";
    SaveBuild(fixtures::BuildOf(Plan(rest)), directory);
    return LoadBuild(directory);
  }
  static std::vector<int> After(const std::string& rest, const std::string& buffer = "y") {
    Simulator gpu(Stored(rest));
    gpu.Run();
    return ValuesOf<int>(gpu.Read(buffer));
  }
  // For a plan that has been given no proof.
  static std::string FaultOf(const std::string& rest) {
    Simulator gpu(fixtures::UnprovedBuildOf(ParsePlan("t.plan", Plan(rest))));
    gpu.FillRandomly(1);
    try {
      gpu.Run();
    } catch (const std::exception& fault) {
      return fault.what();
    }
    return "no fault";
  }
};
INSTANTIATE_TEST_SUITE_P(Targets, Variables, testing::Values("sm_86", "sm_90"));

TEST_P(Variables, AreGivenAsWeightsAndLeaveTheirNeighboursAlone) {
  Simulator gpu(
      Stored("weight w : i32[4] from @ symbol \"taps\"\noutput y : i32[2]\nfir<<<1, 2>>>(y, x)"));
  EXPECT_THAT(fixtures::ErrorOf([&] { gpu.Run(); }), HasSubstr("weight w : i32[4] has not been"));
  gpu.Write("w", fixtures::TensorOf<int>(ElementType::kI32, {4}, {1, 0, 0, 10}));
  gpu.Run();
  EXPECT_THAT(ValuesOf<int>(gpu.Read("y")), ElementsAre(3 * 81, 3 * 162));
}

TEST_P(Variables, HaveTheirRangeAndNotTheImagesValue) {
  const std::string prefix = "\nstate y : i32[32]\nprefix<<<1, 32>>>(y)";
  EXPECT_EQ(Outcome(prefix), "proved");
  EXPECT_EQ(Outcome("input length : i32[] in 0..33 from @" + prefix), "proved");
  EXPECT_EQ(Outcome(prefix + "\ninput length : i32[] from @ in 0..34"), "refuted bounds");
  // No run can choose what a state holds, so this is not refuted.
  EXPECT_THAT(Outcome("state length : i32[] in 0..34 from @\nfill(length, 1)" + prefix),
              HasSubstr("unknown bounds"));
  const std::string look_up = "\noutput y : i32[32]\nlook_up<<<1, 32>>>(y, x)";
  EXPECT_EQ(Outcome("weight table : i32[32] in 0..5 from @" + look_up), "proved");
  EXPECT_THAT(Messages("weight table : i32[32] in 0..6 from @" + look_up),
              HasSubstr("if table[0] is 5"));
}

TEST_P(Variables, ThatAreStaticGiveProofsTheirContents) {
  const auto with = [](const char* name, int count, std::vector<int> values, const char* launch) {
    values.resize(count);
    return fmt::format("static {} : i32[{}] = [{}] from @\noutput y : i32[4]\n{}", name, count,
                       fmt::join(values, ", "), launch);
  };
  const char* scatter = "scatter<<<1, 4>>>(y)";
  EXPECT_THAT(After(with("order", 128, {2, 0, 3, 1}, scatter)), ElementsAre(1, 3, 0, 2));
  EXPECT_EQ(Outcome(with("order", 128, {2, 0, 4, 1}, scatter)), "refuted bounds");
  EXPECT_THAT(Outcome(with("order", 128, {2, 0, 2, 1}, scatter)), HasSubstr("refuted race"));
  const char* look_up = "look_up<<<1, 4>>>(y, x)";
  EXPECT_THAT(After(with("table", 32, {4, 0, 3, 3, 99}, look_up)), ElementsAre(16, 1, 8, 8));
  EXPECT_EQ(Outcome(with("table", 32, {4, 0, 5, 3}, look_up)), "refuted bounds");
  EXPECT_THAT(After(with("length", 1, {4}, "prefix<<<1, 32>>>(y)")), ElementsAre(0, 1, 2, 3));
}

TEST_P(Variables, AreWrittenOnlyAsTheirRoleAndRangeAllow) {
  const std::string weight = "weight table : i32[32] from @\ntabulate<<<1, 32>>>(1)";
  EXPECT_THAT(Messages(weight), HasSubstr("weight table is read-only"));
  EXPECT_THAT(FaultOf(weight), HasSubstr("of table, which is read-only"));
  const std::string ranged = "state table : i32[32] in 0..32 from @\n";
  EXPECT_EQ(Outcome(ranged + "tabulate<<<1, 32>>>(1)"), "proved");
  EXPECT_EQ(Outcome(ranged + "tabulate<<<1, 32>>>(2)"), "refuted bounds");
  EXPECT_THAT(FaultOf(ranged + "tabulate<<<1, 32>>>(2)"), HasSubstr("stores 32 in table[16]"));
  EXPECT_EQ(Outcome(ranged + "tabulate<<<1, 33>>>(0)"), "refuted bounds");
}

TEST_P(Variables, ThatAreOutputsAreWrittenInFullBeforeTheyAreRead) {
  const std::string table = "output table : i32[32] from @\nstate y : i32[32]\n";
  EXPECT_EQ(After(table + "tabulate<<<1, 32>>>(3)\nrotate<<<1, 32>>>(y)", "table")[31], 93);
  EXPECT_EQ(Outcome(table + "tabulate<<<1, 31>>>(3)"), "refuted initialized");
  EXPECT_THAT(FaultOf(table + "tabulate<<<1, 31>>>(3)"), HasSubstr("nothing wrote table[31]"));
  EXPECT_EQ(Outcome(table + "rotate<<<1, 32>>>(y)\ntabulate<<<1, 32>>>(3)"), "refuted initialized");
  const std::string taps = "output taps : i32[4] from @\nstate y : i32[1]\n";
  EXPECT_EQ(Outcome(taps + "fill(taps, 1)\nfir<<<1, 1>>>(y, x)"), "proved");
  EXPECT_EQ(Outcome(taps + "fir<<<1, 1>>>(y, x)\nfill(taps, 1)"), "unknown initialized");
}

TEST_P(Variables, RaceWithPointersToThem) {
  const std::string table = "state table : i32[32] from @\n";
  EXPECT_EQ(Outcome(table + "rotate<<<1, 32>>>(table)"), "refuted race");
  EXPECT_EQ(Outcome(table + "rotate<<<1, 8>>>(table[16..24])"), "proved");
}

TEST_P(Variables, AreWrittenBetweenLaunches) {
  EXPECT_THAT(After("state taps : i32[4] from @\noutput y : i32[3]\n"
                    "for i in 0..3 {\nfir<<<1, 1>>>(y[i], x)\ncopy(taps[i..i + 1], x[i + 1]) }"),
              ElementsAre(0, 3 * 2, 3 * (2 + 8)));
  EXPECT_THAT(After("state table : i32[32] in 0..5 from @\noutput y : i32[3]\n"
                    "for i in 0..3 {\nfill(table, i + 1)\nlook_up<<<1, 1>>>(y[i], x) }"),
              ElementsAre(2, 4, 8));
  EXPECT_THAT(After("static length : i32[1] = [7] from @\noutput y : i32[1]\ncopy(y, length)"),
              ElementsAre(7));
}

TEST_P(Variables, ThatAreStatesLastAndAreSharedByEntries) {
  Simulator gpu(
      Stored("state calls : i32[] from @\nentry a { count<<<2, 3>>>() }\n"
             "entry b { output y : i32[]\ncopy(y, calls) }"));
  for (const char* entry : {"a", "a", "b"}) {
    gpu.Choose(entry);
    gpu.Run();
  }
  EXPECT_THAT(ValuesOf<int>(gpu.Read("y")), ElementsAre(12));
}

TEST_P(Variables, ThatNoProofCouldCoverAreErrors) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"temp taps : i32[4] from @", "taps cannot be a variable"},
      {"weight taps : i32[5] from @", "takes 20 bytes, but the variable has 16"},
      {"weight taps : i64[2] from @", "aligned only to 4 bytes"},
      {"weight tabs : i32[4] from @", "it has no variable 'tabs', only: "},
      {"weight taps : i32[4] from @ flags \"-O3 -lineinfo\"", "no kernel would see taps"},
      {"weight taps : i32[4] from @\ninput b : u8[16] from @ symbol \"taps\"",
       "already the buffer"},
      {"state table_pointer : u64[] from @", "addresses that the loader fills in"},
      {"state taps : i32[4] from @\nprefix<<<1, 1>>>(taps)", "must not change while that runs"},
      {"output table : i32[32] from @\nentry a { tabulate<<<1, 32>>>(1) }", "cannot share it"},
      {"entry a { input taps : i32[4] from @ }\nentry b { count<<<1, 1>>>() }", "another entry"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string plan = Plan(text);
    EXPECT_THAT(fixtures::ErrorOf([&] { ParsePlan("t.plan", plan); }), HasSubstr(cause));
  }
}

TEST_P(Variables, AreAuditedWhereKernelsLookForThem) {
  const Report report = Check(ParsePlan(
      "t.plan", Plan("state taps : i32[4] from @\nstate table : i32[32] from @\nstate y : i32[1]\n"
                     "fill(taps, 1)\nfir<<<1, 1>>>(y, x)")));
  const auto audit = [&](const std::function<void(Build&)>& forge) {
    Build build = Emit(report.verified.value());
    forge(build);
    return verify::AuditEmission(report.verified.value(), build).message;
  };
  EXPECT_EQ(audit([](Build&) {}), "");
  EXPECT_THAT(audit([](Build& b) { b.manifest.buffers[1].buffer.variable.reset(); }),
              HasSubstr("not as they were placed"));
  EXPECT_THAT(audit([](Build& b) { b.launches[1].barriers = 0; }), HasSubstr("barrier"));

  // The encoder follows the placement, so this leaves one of two variables of a bank astray.
  verify::Claims claims = fixtures::ClaimsOf(
      Plan("state taps : i32[4] from @\nstate order : i32[128] from @\ncount<<<1, 1>>>()"));
  claims.placement.buffers[1] += 2048;
  const verify::Verification astray = verify::Verify(claims);
  EXPECT_THAT([&] { Emit(astray.verified.value()); },
              testing::ThrowsMessage<std::exception>(HasSubstr("not where a kernel has its")));
}

TEST(VariablesInTheBuilder, AreThoseOfTheLanguage) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  Builder plan;
  plan.InVariable(plan.State("n", ElementType::kI32, {}),
                  {"testdata/variables.cu", "stats::calls"});
  plan.LaunchKernel(plan.Import("count", {}, KernelSource{"testdata/variables.cu", "count"}),
                    {.block = {5}}, {});
  Simulator gpu(Emit(Check(std::move(plan).Finish()).verified.value()));
  gpu.Run();
  EXPECT_THAT(ValuesOf<int>(gpu.Read("n")), ElementsAre(5));
}

}  // namespace
}  // namespace doorbell
