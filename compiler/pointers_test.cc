// null, `at` and arrays, from a plan's text to a run. The kernels are in testdata/pointers.cu.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <string>
#include <vector>

#include "compiler/build_directory.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/tools.h"
#include "plan/load.h"

namespace doorbell {
namespace {

using fixtures::ValuesOf;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

constexpr const char* kPointerKernels = R"(
kernel doubles(y: i32*, squares: i32*, x: const i32*) from "testdata/pointers.cu"
kernel gather(y: i32*, x: const i32*, ids: const i32*) from "testdata/pointers.cu"
kernel slopes(y: i32*, x: const i32*) from "testdata/pointers.cu"
kernel increment(begin: i32*, end: i32*) from "testdata/pointers.cu"
kernel sum(total: i32*, begin: const i32*, end: const i32*) from "testdata/pointers.cu"
kernel reverse(y: i32*, begin: const i32*, end: const i32*) from "testdata/pointers.cu"
kernel count_down(begin: i32*, end: i32*) from "testdata/pointers.cu"
kernel negate(to: i32*, from: const i32*) from "testdata/pointers.cu"
kernel number(t: {data: i32*[3], sizes: i32[3]}) from "testdata/pointers.cu" symbol "number<3>"
kernel pick(y: i32*, which: const u8*, rows: const i32*[3]) from "testdata/pointers.cu"
kernel chunks(c: {{i32*, i16}[2], u8[2, 3]}) from "testdata/pointers.cu"
static x : i32[6] = [1, 2, 4, 8, 16, 32]
)";

class Pointers : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { DOORBELL_NEED_TOOL("CUDA_HOME"); }

  static std::string Plan(const std::string& rest) {
    return fmt::format("target {}{}{}", GetParam(), kPointerKernels, rest);
  }
  static std::string Outcome(const std::string& rest) { return fixtures::Outcome(Plan(rest)); }
  static std::string Messages(const std::string& rest) {
    return fixtures::Messages(Check(ParsePlan("t.plan", Plan(rest))));
  }
  // The buffer y after a run of the build, as it was saved and loaded again.
  static std::vector<int> Y(const std::string& rest, int n = -1) {
    const std::string directory = testing::TempDir() + "/pointers_build";
    SaveBuild(fixtures::BuildOf(Plan(rest)), directory);
    Simulator gpu(LoadBuild(directory));
    if (n >= 0) gpu.Set("n", n);
    gpu.Run();
    return ValuesOf<int>(gpu.Read("y"));
  }
};
INSTANTIATE_TEST_SUITE_P(Targets, Pointers, testing::Values("sm_86", "sm_90"));

TEST_P(Pointers, NullIsToldFromEverySlice) {
  EXPECT_THAT(Y("output y : i32[3]\ndoubles<<<1, 3>>>(y, null, x)"), ElementsAre(2, 4, 8));
  EXPECT_THAT(Y("output y : i32[3]\ntemp t : i32[3]\ndoubles<<<1, 3>>>(t, y, x)"),
              ElementsAre(1, 4, 16));
  EXPECT_EQ(Outcome("state y : i32[3]\ndoubles<<<1, 3>>>(y, y[0..0], x)"), "refuted bounds");
}

TEST_P(Pointers, AnAccessThroughNullIsRefuted) {
  EXPECT_THAT(Messages("doubles<<<1, 3>>>(null, null, x)"),
              HasSubstr("writes bytes 0..4 of a null pointer"));
  EXPECT_EQ(Outcome("state y : i32[3]\ninput ids : i32[3]\ngather<<<1, 3>>>(y, null, ids)"),
            "refuted bounds");
}

TEST_P(Pointers, ReachBehindThemselvesWithinTheSlice) {
  const std::string y = "output y : i32[4]\n";
  EXPECT_THAT(Y(y + "slopes<<<1, 4>>>(y, x at 1)"), ElementsAre(3, 6, 12, 24));
  EXPECT_THAT(Messages(y + "slopes<<<1, 4>>>(y, x[1..6] at 0)"),
              HasSubstr("reads bytes -4..0 of x[1..6]"));
  EXPECT_THAT(Messages(y + "slopes<<<1, 4>>>(y, x at 2)"), HasSubstr("reads bytes 24..28 of x"));
}

TEST_P(Pointers, MayLieOutsideTheirSlice) {
  const std::string ids = "output y : i32[2]\nstatic ids : i32[2] = [1, 6] in 1..7\n";
  EXPECT_THAT(Y(ids + "gather<<<1, 2>>>(y, x at -1, ids)"), ElementsAre(1, 32));
}

TEST_P(Pointers, FollowCountersAndParams) {
  const std::string y = "output y : i32[4]\n";
  EXPECT_THAT(Y(y + "for i in 0..4 { slopes<<<1, 1>>>(y[i], x at 4 - i) }"),
              ElementsAre(24, 12, 6, 3));
  EXPECT_EQ(Outcome(y + "for i in 0..4 { slopes<<<1, 1>>>(y[i], x at 3 - i) }"),
            "refuted bounds at i=3");
  // Too long to unroll, so the period of the `at` must be found.
  EXPECT_EQ(Outcome(y + "for i in 0..99999 { slopes<<<1, 4>>>(y at 0, x at 1 + i % 3) }"),
            "refuted bounds at i=1");
  const std::string launch = "\noutput y : i32[1]\nslopes<<<1, 1>>>(y, x at n)";
  EXPECT_THAT(Y("param n : i32 in 1..5" + launch, 3), ElementsAre(12));
  EXPECT_EQ(Outcome("param n : i32 in 1..6" + launch), "refuted bounds at n=5");
}

TEST_P(Pointers, BoundLoops) {
  const std::string y = "state y : i32[100000]\n";
  EXPECT_EQ(Outcome(y + "increment<<<1, 32>>>(y, y at 100000)"), "proved");
  EXPECT_EQ(Outcome(y + "increment<<<1, 32>>>(y[9..99], y[99..99])"), "proved");
  EXPECT_EQ(Outcome(y + "increment<<<1, 32>>>(y[9..99], y at 100)"), "refuted bounds");
  EXPECT_EQ(Outcome(y + "increment<<<1, 33>>>(y, y at 99)"), "refuted race");
  EXPECT_EQ(Outcome(y + "param n : i32 in 0..100001\nincrement<<<1, 32>>>(y, y at n)"), "proved");
  EXPECT_THAT(Y("output y : i32[1]\nparam n : i32 in 1..7\nsum<<<1, 1>>>(y, x at 1, x at n)", 5),
              ElementsAre(30));
  EXPECT_EQ(Outcome("output y : i32[1]\nsum<<<1, 1>>>(y, x, x at 7)"), "refuted bounds");
  EXPECT_THAT(Y("output y : i32[3]\ncount_down<<<1, 32>>>(y, y at 3)"), ElementsAre(3, 2, 1));
  EXPECT_EQ(Outcome(y + "count_down<<<1, 32>>>(y, y at 100000)"), "proved");
  EXPECT_EQ(Outcome(y + "count_down<<<1, 32>>>(y, y[1..99] at 98)"), "refuted bounds");
}

TEST_P(Pointers, AreSubtractedAndCompared) {
  const std::string y = "output y : i32[4]\n";
  EXPECT_THAT(Y(y + "reverse<<<1, 32>>>(y, x at 1, x at 5)"), ElementsAre(16, 8, 4, 2));
  EXPECT_EQ(Outcome(y + "reverse<<<1, 32>>>(y, x at 1, x at 4)"), "refuted initialized");
  EXPECT_EQ(Outcome(y + "reverse<<<1, 32>>>(y, x at 1, x at 6)"), "refuted bounds");
  EXPECT_EQ(Outcome("state y : i32[32]\nnegate<<<1, 32>>>(y, y)"), "proved");
  EXPECT_EQ(Outcome("state y : i32[33]\nnegate<<<1, 32>>>(y, y at 1)"), "refuted bounds");
}

TEST_P(Pointers, IntoTwoBuffersHaveNoKnownOrder) {
  // No trace can tell how far the loop goes, so it is a run that shows the overrun.
  EXPECT_THAT(Messages("state y : i32[4]\nstate z : i32[4]\nincrement<<<1, 32>>>(y, z at 4)"),
              HasSubstr("a run on"));
}

TEST_P(Pointers, InAnArrayAreChosenAtRunTime) {
  const auto number = [](int blocks, const char* arrays) {
    return fmt::format("output y : i32[6]\nnumber<<<{}, 32>>>({{{}}})", blocks, arrays);
  };
  EXPECT_THAT(Y(number(3, "[y[3..6], y[0..1], y[1..3]], [3, 1, 2]")),
              ElementsAre(1, 2, 3, 0, 1, 2));
  EXPECT_EQ(Outcome(number(3, "[y[0..4], null, y[4..6]], [4, 0, 2]")), "proved");
  EXPECT_THAT(Messages(number(3, "[y[3..6], y[0..1], y[1..3]], [3, 2, 2]")),
              HasSubstr("block (1, 0, 0) thread (1, 0, 0) writes bytes 4..8 of y[0..1]"));
  EXPECT_EQ(Outcome(number(3, "[y[0..4], null, y[4..6]], [4, 1, 2]")), "refuted bounds");
  // Two blocks write y[1]: other values, and then both 2.
  EXPECT_EQ(Outcome(number(3, "[y[0..2], y[3..6], y[1..3]], [2, 3, 2]")), "refuted race");
  EXPECT_EQ(Outcome(number(3, "[y[3..6], y[0..2], y[1..3]], [3, 2, 2]")), "proved");
  EXPECT_EQ(Outcome(number(2, "[y[3..6], y[0..1], y[1..3]], [3, 1, 2]")), "refuted initialized");
  EXPECT_THAT(Outcome(number(5, "[y[3..6], y[0..1], y[1..3]], [3, 1, 2]")),
              HasSubstr("refuted bounds"));
}

TEST_P(Pointers, InAnArrayAreChosenByData) {
  const std::string pick = "\noutput y : i32[2]\npick<<<1, 2>>>(y, which, [x, x[2..4], x[4..6]])";
  EXPECT_THAT(Y("static which : u8[2] = [2, 1] in 0..3" + pick), ElementsAre(16, 8));
  EXPECT_THAT(Messages("input which : u8[2] in 0..4" + pick), HasSubstr("if which[0] is 3"));
}

TEST_P(Pointers, InAnArrayOfStructsAreChosenByTables) {
  const auto chunks = [](const char* tables) {
    return fmt::format(
        "output y : i32[43]\nchunks<<<3, 32>>>({{[{{y[0..3], 3}}, {{y[3..43], 40}}], {}}})",
        tables);
  };
  std::vector<int> expected(43);
  std::iota(expected.begin(), expected.begin() + 3, 0);
  std::iota(expected.begin() + 3, expected.end(), 0);
  EXPECT_THAT(Y(chunks("[[1, 0, 1], [0, 0, 1]]")), ElementsAreArray(expected));
  EXPECT_EQ(Outcome(chunks("[[1, 0, 1], [1, 0, 1]]")), "refuted initialized");
}

TEST_P(Pointers, InALongArrayKeepTheirOwnSlices) {
  const auto number = [](int last_size) {
    std::string slices;
    std::string sizes;
    for (int i = 0; i < 100; ++i) {
      slices += fmt::format("y[{}, 0..{}], ", i, i % 7);
      sizes += fmt::format("{}, ", i == 99 ? last_size : i % 7);
    }
    return fmt::format(
        "kernel many(t: {{i32*[100], i32[100]}}) from \"testdata/pointers.cu\" symbol "
        "\"number<100>\"\nstate y : i32[100, 8]\nmany<<<100, 32>>>({{[{}], [{}]}})",
        slices, sizes);
  };
  EXPECT_EQ(Outcome(number(1)), "proved");
  EXPECT_THAT(Messages(number(2)), HasSubstr("writes bytes 4..8 of y[99, 0..1]"));
}

TEST_P(Pointers, AreFollowedThroughTheStackOnlyWhileNothingElseWritesIt) {
  const std::string plan =
      "kernel replace(c: i32*[3], spare: i32*, to: i32) from \"testdata/pointers.cu\"\n"
      "state y : i32[1]\n";
  // Each block stores through the empty slice, which the first copy of the array does not hold.
  EXPECT_THAT(Outcome(plan + "replace<<<2, 1>>>([y, y, y], y[0..0], 0)"),
              HasSubstr("unknown bounds"));
}

TEST_P(Pointers, PassThroughLetsAndProcsAndLeaveTheirWordsFree) {
  EXPECT_THAT(Y("output y : i32[2]\nproc p(a, b) { doubles<<<1, 2>>>(y, a, b) }\n"
                "let none = null\nconst at = 2\nlet third = x at at\np(none, third)"),
              ElementsAre(8, 16));
  EXPECT_THAT(Y("output y : i32[1]\ntemp null : i32[1]\ndoubles<<<1, 1>>>(null, y, x[2])"),
              ElementsAre(16));
}

TEST_P(Pointers, ThatAreMisusedAreErrors) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"fill(null, 0)", "expected a buffer or a slice, but 'null' is not one"},
      {"copy(y, x at 0)", "copy takes whole slices, so its src has no 'at'"},
      {"let p = (y at 1)[0]", "'at' comes last"},
      {"let p = y at 0.5", "expected an integer"},
      {"let p = 3 at 1", "expected a buffer or a slice"},
      {"slopes<<<1, 1>>>(y, x at 1 << 61)", "at most 2^62 bytes"},
      {"number<<<1, 1>>>({[y, y, y], [1, null, 1]})", "t.sizes[1] of number is a number (i32)"},
      {"number<<<1, 1>>>({[y, y], [1, 1, 1]})", "an array of 3 elements, but 2 are given"},
      {"number<<<1, 1>>>({{y, y, y}, [1, 1, 1]})", "an array's elements are written in [ ]"},
      {"number<<<1, 1>>>(null)", "t of number is a struct"},
      {"kernel k(t: i32*[]) from \"k.cu\"", "expected the number of elements"},
      {"kernel k(t: i32*[0]) from \"testdata/pointers.cu\" symbol \"chunks\"", "at least one"},
      {"kernel k(t: u8[1 << 40]) from \"testdata/pointers.cu\" symbol \"chunks\"", "more than any"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string plan = Plan("state y : i32[6]\n" + text);
    EXPECT_THAT(fixtures::ErrorOf([&] { ParsePlan("t.plan", plan); }), HasSubstr(cause));
  }
}

TEST(PointersInTheBuilder, AreThoseOfTheLanguage) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  using enum ElementType;
  using P = KernelParameter;
  Builder plan;
  const Slice x = plan.Static("x", kI32, {4}, {5, 6, 7, 8});
  const Slice which = plan.InRange(plan.Static("which", kU8, {1}, {1}), 1, 2);
  const Slice y = plan.Output("y", kI32, {3});
  const ImportedKernel pick = plan.Import("pick",
                                          {P::Pointer("y", kI32), P::ConstPointer("which", kU8),
                                           P::Array("rows", P::ConstPointer("", kI32), 3)},
                                          KernelSource{"testdata/pointers.cu", "pick"});
  plan.RepeatFromSamples(3, [&](int64_t i) {
    const std::vector<KernelArgument> rows = {nullptr, x.At(3 - i), nullptr};
    plan.LaunchKernel(pick, {}, {y[i], which, rows});
  });
  Simulator gpu(Emit(Check(std::move(plan).Finish()).verified.value()));
  gpu.Run();
  EXPECT_THAT(ValuesOf<int>(gpu.Read("y")), ElementsAre(8, 7, 6));
}

}  // namespace
}  // namespace doorbell
