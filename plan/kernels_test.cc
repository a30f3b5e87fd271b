// Declaring and launching users' kernels.
#include <gmock/gmock.h>

#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/tools.h"
#include "plan/load.h"
#include "plan/signature.h"
#include "plan/slice.h"

namespace doorbell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Its parameters take 1, 16 and 8 bytes. It has 384 shared bytes, and at most 96 threads.
Program Bounded(const std::string& signature, const std::string& rest) {
  return ParsePlan("testdata/cubins/t.plan",
                   fmt::format("state s : f32[96]\nkernel k({}) from \"features_13_sm_86.cubin\" "
                               "symbol \"bounded\" {}",
                               signature, rest));
}
constexpr const char* kSignature = "tag: i8, pair: {i32, f64}, out: f32*";

std::vector<std::string> ArgumentsOf(const Program& program) {
  std::vector<std::string> arguments;
  for (const Argument& a : std::get<Launch>(program.body.at(0)).arguments) {
    arguments.push_back(
        fmt::format("{}@{} {} {}", a.name, a.position, NameOf(a.type), a.value.Evaluate()));
  }
  return arguments;
}

// What is said under `launch`.
std::string LaunchVerdict(const std::string& rest) {
  std::string said;
  for (const Obligation& obligation : Check(Bounded(kSignature, rest)).obligations) {
    if (obligation.kind == ObligationKind::kLaunch) said += obligation.message;
  }
  return said;
}

TEST(Structs, HaveCsLayout) {
  EXPECT_THAT(ArgumentsOf(Bounded(kSignature, "\nk<<<1, 96>>>(-3, {7, 1.0}, s[2..96])")),
              ElementsAre("tag@0 i8 -3", "pair.0@8 i32 7", "pair.1@16 u64 4607182418800017408",
                          "out@24 u64 8"));
  EXPECT_THAT(
      ArgumentsOf(Bounded("tag: u8, p: {a: u8, inner: {u8, i16, u8}, const f32*}, out: f32*",
                          "\nk<<<1, 96>>>(1, out = s, p = {2, {3, 4, 5}, s[1]})")),
      ElementsAre("tag@0 u8 1", "p.a@8 u8 2", "p.inner.0@10 u8 3", "p.inner.1@12 i16 4",
                  "p.inner.2@14 u8 5", "p.2@16 u64 4", "out@24 u64 0"));
}

TEST(SharedArguments, FollowOneAnotherAtMultiplesOf8) {
  const Program program = Bounded("tag: u8, p: {u32, u64}, out: f32*",
                                  "\nk<<<1, 96, 3>>>(shared(9), {shared(0), shared(5)}, s)");
  EXPECT_THAT(ArgumentsOf(program),
              ElementsAre("tag@0 u8 8", "p.0@8 u32 24", "p.1@16 u64 24", "out@24 u64 0"));
  EXPECT_TRUE(std::get<Launch>(program.body[0]).shared_bytes.Is(29));
}

TEST(Launches, FitTheKernelAndTheHardware) {
  EXPECT_EQ(LaunchVerdict("\nk<<<1, 96, 99 * 1024 - 384>>>(127, {0, 0}, s)"), "");
  EXPECT_THAT(LaunchVerdict("\nk<<<1, 96, 99 * 1024 - 383>>>(0, {0, 0}, s)"),
              HasSubstr("shared memory is 101377"));
  EXPECT_THAT(LaunchVerdict("\nk<<<1, (49, 2)>>>(0, {0, 0}, s)"), HasSubstr("from 1 to 96"));
  EXPECT_THAT(LaunchVerdict("\nk<<<1, 96>>>(128, {0, 0}, s)"), HasSubstr("does not fit in i8"));
  EXPECT_THAT(LaunchVerdict("\nk<<<1, 96, 64>>>(shared(-8), {0, 0}, s)"), HasSubstr("negative"));
  EXPECT_THAT(LaunchVerdict("\nparam n : i32 in 0..70000\nk<<<(1, n), 96>>>(0, {0, 0}, s)"),
              HasSubstr("at n = 65536: grid.y is 65536"));
  EXPECT_EQ(LaunchVerdict("\nparam n : i32 in 0..9\nk<<<n, 96>>>(128 - n, {0, 0}, s)"), "");
}

TEST(Launches, MeetWhatTheKernelRequires) {
  const std::string rule = "requires block.x == 96 && tag < grid.y\n";
  EXPECT_EQ(LaunchVerdict(rule + "k<<<(1, 5), 96>>>(4, {0, 0}, s)\nk<<<0, 1>>>(0, {0, 0}, s)"), "");
  EXPECT_EQ(LaunchVerdict(rule + "for i in 0..9 { k<<<(1, 5), 96>>>(i, {0, 0}, s) }"),
            "at i = 5: k requires 'block.x == 96 && tag < grid.y'");
}

TEST(Kernels, AreLoadedForTheFinalTarget) {
  EXPECT_THAT(fixtures::ErrorOf([] { Bounded(kSignature, "\ntarget sm_90"); }),
              HasSubstr("compiled for sm_86, and the target is sm_90"));
}

TEST(Errors, NameTheirCause) {
  const auto error = [](const std::string& signature, const std::string& rest) {
    return fixtures::ErrorOf([&] { Bounded(signature, rest); });
  };
  EXPECT_THAT(error("tag: i8", ""), HasSubstr("its image takes 3, of 1, 16, 8 bytes [SIGNATURE]"));
  EXPECT_THAT(error("tag: i8, p: {i32, f32}, out: f32*", ""),
              HasSubstr("p of k is declared with 8 bytes, but the image takes 16"));
  EXPECT_THAT(error("a: i8, a: {}, out: f32*", ""), HasSubstr("'a' is already declared"));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"k<<<1, 1>>>(0, {0, 0})", "k is called as k(tag, pair, out)"},
      {"k<<<1, 1>>>(0, {0}, s)", "a struct of 2 fields, but 1 are given"},
      {"k<<<1, 1>>>(0, 0, s)", "pair of k is a struct"},
      {"k<<<1, 1>>>(0.5, {0, 0}, s)", "the argument is a float"},
      {"k<<<1, 1>>>(s, {0, 0}, s)", "tag of k is a number"},
      {"k<<<1, 1>>>(0, {0, 0}, 0)", "out of k is a slice of f32"},
      {"k<<<1, 1>>>(0, {0, 0}, s as u32[96])", "holds u32"},
      {"k<<<1, 1>>>(0, {0, shared(8)}, s)", "integer offset"},
      {"k<<<(1, 1, 1, 1), 1>>>(0, {0, 0}, s)", "at most three dimensions"},
      {"k<<<1>>>(0, {0, 0}, s)", "<<<grid, block>>>"},
      {"k<<<1, 1(0, {0, 0}, s)", "expected ',' or '>>>'"},
      {"k(0, {0, 0}, s)", "launched as k<<<grid, block>>>"},
      {"j<<<1, 1>>>()", "no kernel 'j'"},
      {"fill<<<1, 1>>>(s, 0)", "fill is not a kernel"},
      {"param n : i32 in 1..9\nk<<<1, n>>>(0, {0, 0}, s)", "block size cannot depend on a param"},
      {"param n : i32 in 1..9\nk<<<1, 1, n>>>(0, {0, 0}, s)", "shared memory cannot depend"},
      {"k<<<1, 1>>>(0, {0, 0}, s) assume launch \"so\"", "'launch' cannot be assumed"},
      {"k<<<1, 1>>>(0, {0, 0}, s) assume speed \"so\"", "not a kind to assume"},
      {"k<<<1, 1>>>(0, {0, 0}, s) assume race \" \"", "needs a reason"},
      {"k<<<1, 1>>>(0, {0, 0}, s) assume race", "expected a string"},
      {"k<<<1, 1>>>(0, {0, 0}, s) assume race \"so", "never closed"},
      {"fill(s, 0) assume race \"so\"", "only the launch of a declared kernel"},
      {"kernel j() from \"missing.cubin\"", "testdata/cubins/missing.cubin"},
      {"kernel j()", "expected 'from'"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(error(kSignature, "\n" + text), HasSubstr(cause));
  }
}

std::string Saxpy(const std::string& rest) {
  return fixtures::Outcome(
      "state x : f32[1000]\nstate y : f32[1000]\n"
      "kernel saxpy(n: i32, a: f32, x: const f32*, y: f32*) from \"testdata/saxpy.cu\"\n" +
      rest);
}

TEST(Proofs, CoverEveryParam) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  EXPECT_EQ(Saxpy("param n : i32 in 0..1001\nparam a : f32\nsaxpy<<<4, 256>>>(n, a / 2, x, y)"),
            "proved");
  EXPECT_EQ(Saxpy("param n : i32 in 0..1010\nsaxpy<<<4, 256>>>(n, 1, x, y)"),
            "refuted bounds at n=1001");
  // What one entry requires proves nothing for another.
  EXPECT_EQ(
      Saxpy("param n : i32 in 0..1010\nentry a { require n < 9\nsaxpy<<<4, 256>>>(n, 1, x, y) "
            "}\nentry b { saxpy<<<4, 256>>>(n, 1, x, y) }"),
      "refuted bounds at n=1001");
}

TEST(Builder, LaunchesAKernelWithAParam) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  using enum ElementType;
  using P = KernelParameter;
  Builder plan;
  const Slice x = plan.Static("x", kF32, {2}, {2, 6});
  const Slice sum = plan.State("sum", kF32, {2});
  const ImportedKernel saxpy = plan.Import("saxpy",
                                           {P::Scalar("n", kI32), P::Scalar("a", kF32),
                                            P::ConstPointer("x", kF32), P::Pointer("y", kF32)},
                                           KernelSource{"testdata/saxpy.cu", "saxpy"});
  const Real rate = plan.FloatParam("rate", kF32);
  plan.LaunchKernel(saxpy, {.grid = {2}, .block = {256}}, {2, rate * 0.5, x, sum});
  Simulator gpu(Emit(Check(std::move(plan).Finish()).verified.value()));
  gpu.Set("rate", 3);
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<float>(gpu.Read("sum")), ElementsAre(3, 9));
}

TEST(Assumptions, WaiveOneKindForOneLaunch) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  const std::string racy = "saxpy<<<4, 256>>>(999, 1, x[0..999], x[1..1000])";
  const std::string wide = "saxpy<<<4, 256>>>(1001, 1, x, y)";
  EXPECT_EQ(Saxpy(racy), "refuted race");
  EXPECT_EQ(Saxpy(racy + " assume race \"# is \\\"fine\\\"\""), "assumed race");
  EXPECT_EQ(Saxpy(wide + " assume race \"so\""), "refuted bounds; assumed race");
  EXPECT_EQ(Saxpy(wide + " assume bounds \"so\"\n" + wide), "assumed bounds; refuted bounds");
  EXPECT_THAT(Saxpy("for i in 0..2 { saxpy<<<1, 1>>>(1, 1, x[999 + i], y) assume bounds \"so\" }"),
              HasSubstr("refuted bounds at i=1"));
}

TEST(Assumptions, OfInitializedKeepATempThroughItsLoop) {
  const auto claims = [](const std::string& clause) {
    return fixtures::ClaimsOf(
        Bounded(kSignature,
                "\ntemp a : f32[96]\ntemp b : f32[96]\nfor i in 0..2 { fill(b, 0)\n"
                "k<<<1, 96>>>(0, {0, 0}, a) " +
                    clause + " }"));
  };
  verify::Claims waived = claims("assume initialized \"so\"");
  EXPECT_EQ(waived.placement.regions.arena.bytes, 1024);
  waived.placement = claims("").placement;
  EXPECT_EQ(waived.placement.regions.arena.bytes, 512);
  EXPECT_THAT(fixtures::Outcome(verify::Verify(waived)), HasSubstr("refuted placement"));
}

// Its code is no instruction at all, so nothing is ever known of it.
Report WithOpaqueKernel(const std::vector<Assumption>& assumptions, bool then_misread) {
  Builder plan;
  const Slice s = plan.State("s", ElementType::kF32, {4});
  const Slice t = plan.Temp("t", ElementType::kF32, {4});
  const ImportedKernel kernel =
      plan.Import("opaque", {KernelParameter::Pointer("p", ElementType::kF32)},
                  Image{.code = Bytes(128), .parameter_bytes = 8, .parameters = {{0, 8}}});
  plan.LaunchKernel(kernel, {.assumptions = assumptions}, {s});
  if (then_misread) plan.Copy(s, t);
  return Check(std::move(plan).Finish());
}

TEST(UnknownLaunches, HideNoRefutationAndAreHiddenByNoAssumption) {
  EXPECT_TRUE(WithOpaqueKernel({}, false).unproved);
  EXPECT_FALSE(WithOpaqueKernel({}, false).verified);
  EXPECT_THAT(fixtures::Outcome(WithOpaqueKernel({}, true)), HasSubstr("refuted initialized"));
  EXPECT_FALSE(WithOpaqueKernel({}, true).unproved);
  EXPECT_EQ(WithOpaqueKernel({{ObligationKind::kBounds, "so"}}, false).verdict, Verdict::kUnknown);
}

}  // namespace
}  // namespace doorbell
