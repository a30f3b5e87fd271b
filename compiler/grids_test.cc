// Grids that follow loop counters, from the schedule to the simulator.
#include <fstream>
#include <sstream>

#include "compiler/disassemble.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/property.h"
#include "schedule/roll.h"

namespace doorbell {
namespace {

using namespace fixtures;
using testing::HasSubstr;

// Points R4 at y[block.y * pitch + block.x], and leaves gridDim.x in R6.
constexpr std::string_view kAtBlock = R"(.kernel {}
    .param 8
    .param 4
    S2R R0, SR_CTAID.X
    S2R R2, SR_CTAID.Y
    MOV R7, 0x4
    ULDC.64 UR4, c[0x0][0x118]
    IMAD R0, R2, c[0x0][0x168], R0
    IMAD.WIDE R4, R0, R7, c[0x0][0x160]
    MOV R6, c[0x0][0xc]
    {}
    STG.E [R4.64], R6
    EXIT)";

// With two kernels, for blocks of one thread. `stamp` writes the grid's width to its block's
// element, and `tally` adds it.
Program WithKernels(const std::string& plan) {
  const auto declare = [](const std::string& name, std::string_view code) {
    std::ofstream(testing::TempDir() + "/" + name + ".sass") << fmt::format(kAtBlock, name, code);
    return fmt::format("kernel {0}(y: i32*, pitch: i32) from \"{0}.sass\"\n", name);
  };
  return ParsePlan(
      testing::TempDir() + "/grids.plan",
      declare("stamp", "") + declare("tally", "LDG.E R8, [R4.64]\nIADD3 R6, R6, R8, RZ") + plan);
}

// The outcome of a plan whose loops must stay rolled, even in the proof.
std::string RolledOutcome(const std::string& plan) {
  const Report report = Check(WithKernels(plan));
  EXPECT_THAT(report.notes, testing::IsEmpty()) << plan;
  EXPECT_FALSE(report.claims->schedule.proof_cuts) << plan;
  return Outcome(report);
}

TEST(Grids, AreProvedAtAnyTripCount) {
  const std::string s = "state s : i32[1 << 20]\n";
  EXPECT_EQ(RolledOutcome(s + "for i in 0..1 << 20 { tally<<<i + 1, 1>>>(s, 0) }"), "proved");
  EXPECT_EQ(RolledOutcome(s + "for i in 0..1 << 21 { tally<<<i + 1, 1>>>(s, 0) }"),
            "refuted bounds at i=1048576");
  EXPECT_EQ(
      RolledOutcome(s + "for i in 0..999 { for j in 0..999 { tally<<<(i, j), 1>>>(s, 900) } }"),
      "refuted race at i=901 j=2");
  EXPECT_EQ(RolledOutcome(s + "param n : i32 in 0..9\n"
                              "for i in 0..70_000 { tally<<<(1, i + n), 1>>>(s, 1) }"),
            "refuted launch at i=65528 n=8");
  EXPECT_EQ(RolledOutcome(s + "for i in 0..9999 { tally<<<9000 - i, 1>>>(s, 0) }"),
            "refuted launch at i=9001");
}

TEST(Grids, OfBuiltInsCoverATriangleAndItsComplement) {
  const auto mask = [](std::string_view rest_from) {
    return RolledOutcome(fmt::format(R"(const N = 5000
        input x : f32[N, N]
        output y : f32[N, N]
        for i in 0..N {{
          copy(y[i, 0..i + 1], x[i, 0..i + 1])
          fill(y[i, {}..N], 0)
        }})",
                                     rest_from));
  };
  EXPECT_EQ(mask("i + 1"), "proved");
  EXPECT_EQ(mask("min(i + 2, N)"), "refuted initialized");
}

TEST(Grids, ThatAreEmptyReadNothingAndWriteNothing) {
  const std::string y = "output y : i32[9000]\n";
  EXPECT_EQ(RolledOutcome(y + "for i in 0..9000 { stamp<<<1, 1>>>(y[i], 0) }"), "proved");
  const Report gap = Check(WithKernels(
      y + "for i in 0..9000 { stamp<<<min((i - 8888) * (i - 8888), 1), 1>>>(y[i], 0) }"));
  EXPECT_EQ(Outcome(gap), "refuted initialized");
  EXPECT_THAT(Messages(gap), HasSubstr("nothing writes y[8888]"));
  EXPECT_EQ(gap.launches, 8999);

  const auto reads = [](int written) {
    return RolledOutcome(
        fmt::format("temp t : i32[9000]\nfill(t[0..{}], 0)\n"
                    "for i in 0..9000 {{ tally<<<(15_999 - i) / 8000, 1>>>(t[i], 0) }}",
                    written));
  };
  EXPECT_EQ(reads(8000), "proved");
  EXPECT_EQ(reads(7999), "refuted initialized at i=7999");
}

TEST(Grids, ABlockThatDoesNotFitFailsWhereItIsFirstSent) {
  const std::string s = "state s : i32[9]\n";
  EXPECT_EQ(RolledOutcome(s + "for i in 0..9999 { tally<<<i / 7000, 2000>>>(s, 0) }"),
            "refuted launch at i=7000");
  EXPECT_EQ(Outcome(Check(
                WithKernels(s + "for i in 0..9 { tally<<<(i % 2, (i + 1) % 2), 2000>>>(s, 0) }"))),
            "proved");
}

TEST(Conditions, GuardSlicesThatWouldBeOutOfRange) {
  const auto triangle = [](std::string_view comparison) {
    return RolledOutcome(
        fmt::format("state s : i32[9000]\nfor i in 0..9000 {{ for j in 0..9000 {{ "
                    "if j {} i {{ fill(s[i - j - 1], j) }} }} }}",
                    comparison));
  };
  EXPECT_EQ(triangle("<"), "proved");
  EXPECT_THAT(triangle("<="), testing::StartsWith("refuted bounds at i=0 j=0"));
}

// No one launch writes all of its slice.
TEST(Grids, OfAShortLoopMayBeProvedOneAtATimeAndStayRolled) {
  const auto growing = [](int trips) {
    return WithKernels(
        fmt::format("output y : i32[12]\nfor i in 0..{} {{ stamp<<<i + 1, 1>>>(y, 0) }}", trips));
  };
  const auto one_at_a_time = [&](int trips) {
    verify::Claims claims = fixtures::ClaimsOf(growing(trips));
    claims.schedule.proof_cuts = schedule::FinerCuts(claims.program, claims.schedule);
    return verify::Verify(std::move(claims));
  };
  const verify::Verification finer = one_at_a_time(12);
  ASSERT_EQ(Outcome(finer), "proved");
  EXPECT_THAT(finer.methods, testing::Contains(HasSubstr("stay rolled in the build")));
  EXPECT_EQ(Emit(*finer.verified).launches.size(), 1);
  EXPECT_EQ(Outcome(one_at_a_time(11)), "refuted initialized");
  EXPECT_EQ(Outcome(Check(growing(12))), "proved");
  EXPECT_EQ(Outcome(Check(growing(11))), "refuted initialized");
}

// The first iteration leaves in `t` what the later ones read, so `u` may not take its place.
TEST(Grids, KeepATempAliveThroughTheirLoop) {
  const Report report = Check(WithKernels(R"(
      temp t : i32[1]
      temp u : i32[1]
      state s : i32[2]
      for i in 0..5 {
        fill(u, 7)
        copy(s[1], u)
        stamp<<<max(1 - i, 0), 1>>>(t, 0)
        copy(s[0], t)
      })"));
  ASSERT_EQ(Outcome(report), "proved");
  Simulator gpu(Emit(*report.verified));
  gpu.Run();
  EXPECT_THAT(ValuesOf<int32_t>(gpu.Read("s")), testing::ElementsAre(1, 7));

  verify::Claims claims = *report.claims;
  claims.placement.buffers[1] = claims.placement.buffers[0];
  EXPECT_EQ(Outcome(verify::Verify(std::move(claims))), "refuted placement");
}

TEST(Grids, AreCheckedInEachIterationOfARunThatIsNotProved) {
  Build build = BuildOf("param n : i32 in 0..9\nstate s : i32[9]\nfor i in 0..4 { fill(s, n) }");
  build.manifest.verdict = Verdict::kUnknown;
  const Expr n = build.manifest.entries[0].params[0].variable();
  build.launches[0].grid[0] = n - RepeatCounter(0, 4);
  EXPECT_EQ(ErrorOf([&] { Invoke(build, 0, {{"n", 3}}); }), "no error");
  EXPECT_THAT(ErrorOf([&] { Invoke(build, 0, {{"n", 2}}); }), HasSubstr("-1, which does not fit"));
}

TEST(Grids, AreDisassembledAsTheyAreSent) {
  const Report report =
      Check(WithKernels("state s : i32[9]\nfor i in 0..3 { tally<<<i, 1>>>(s, 0) }"));
  std::ostringstream listing;
  Disassemble(Emit(report.verified.value()), listing);
  EXPECT_THAT(listing.str(), testing::ContainsRegex("not sent: its grid is empty.*"
                                                    "CTA_RASTER_WIDTH = 0x1\n.*"
                                                    "CTA_RASTER_WIDTH = 0x2\n"));
}

// max(constant + by_i * i + by_j * j + by_n * n, 0) / divisor
struct Extent {
  int constant = PickInt(-1, 6);
  int by_i = PickInt(-1, 1);
  int by_j = PickInt(-1, 1);
  int by_n = PickInt(0, 2) == 0 ? PickInt(-1, 1) : 0;
  int divisor = PickInt(1, 2);

  std::string Text() const {
    return fmt::format("max({} + {} * i + {} * j + {} * n, 0) / {}", constant, by_i, by_j, by_n,
                       divisor);
  }
  int At(int i, int j, int n) const {
    return std::max(constant + by_i * i + by_j * j + by_n * n, 0) / divisor;
  }
};

// A nest of two loops around one launch of `tally`, and what a plain run of it does.
struct RandomSweep {
  static constexpr int kSize = 24;
  static constexpr int kParamValues = 3;
  Extent width;
  Extent height;
  int pitch = PickInt(2, 7);
  int outer_trips = PickInt(1, 5);
  int inner_trips = PickInt(1, 5);
  bool is_guarded = PickInt(0, 2) == 0;

  std::string Text() const {
    return fmt::format(
        "param n : i32 in 0..{}\nstate s : i32[{}]\nfor i in 0..{} {{ for j in 0..{} {{ if {} {{\n"
        "tally<<<({}, {}), 1>>>(s, {})\n}} }} }}",
        kParamValues, kSize, outer_trips, inner_trips, is_guarded ? "j != i" : "j >= 0",
        width.Text(), height.Text(), pitch);
  }

  // Calls `visit(i, j, width, height)` for each launch that is sent.
  void ForEachLaunch(int n, const std::function<void(int, int, int, int)>& visit) const {
    for (int i = 0; i < outer_trips; ++i) {
      for (int j = 0; j < inner_trips; ++j) {
        const int x = width.At(i, j, n);
        const int y = height.At(i, j, n);
        if (x != 0 && y != 0 && !(is_guarded && i == j)) visit(i, j, x, y);
      }
    }
  }

  // The first iteration with a fault of `bounds`, or else of `race`, as Outcome begins to say it.
  std::string Expected() const {
    std::map<std::string, std::set<std::pair<int, int>>> faults;
    for (int n = 0; n < kParamValues; ++n) {
      ForEachLaunch(n, [&](int i, int j, int x, int y) {
        if ((y - 1) * pitch + x > kSize) faults["bounds"].emplace(i, j);
        if (y > 1 && x > pitch) faults["race"].emplace(i, j);
      });
    }
    if (faults.empty()) return "proved";
    const auto& [kind, iterations] = *faults.begin();
    return fmt::format("refuted {} at i={} j={}", kind, iterations.begin()->first,
                       iterations.begin()->second);
  }

  std::vector<int32_t> StateAfter(int n) const {
    std::vector<int32_t> state(kSize);
    ForEachLaunch(n, [&](int, int, int x, int y) {
      for (int block = 0; block < x * y; ++block) state[block / x * pitch + block % x] += x;
    });
    return state;
  }
};

RC_GTEST_PROP(RandomGrids, GetTheVerdictAndResultsOfAnExhaustiveRun, ()) {
  const RandomSweep sweep;
  RC_LOG() << sweep.Text() << '\n';
  const Report report = Check(WithKernels(sweep.Text()));
  RC_LOG() << Outcome(report) << '\n' << Messages(report);
  RC_ASSERT(Outcome(report).starts_with(sweep.Expected()));
  RC_TAG(std::string(NameOf(report.verdict)));
  if (!report.verified) return;

  Simulator gpu(Emit(*report.verified, /*profile=*/PickInt(0, 1) == 1));
  for (int n = RandomSweep::kParamValues - 1; n >= 0; --n) {
    gpu.Write("s", TensorOf(ElementType::kI32, {RandomSweep::kSize},
                            std::vector<int32_t>(RandomSweep::kSize)));
    gpu.Set("n", n);
    gpu.Run();
    RC_ASSERT(ValuesOf<int32_t>(gpu.Read("s")) == sweep.StateAfter(n));
  }
}

}  // namespace
}  // namespace doorbell
