// No finite number turns into an infinity unnoticed, and `requires` sees what the kernel gets.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <fstream>

#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/property.h"
#include "plan/load.h"
#include "plan/number.h"
#include "plan/slice.h"

namespace doorbell {
namespace {

using fixtures::ErrorOf;
using fixtures::PickInt;
using fixtures::ValuesOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kBuffers =
    "state h : f16[4]\nstate b : bf16[4]\nstate s : f32[4]\nstate d : f64[4]\n";

Report Checked(const std::string& text) {
  return Check(ParsePlan("testdata/cubins/t.plan", kBuffers + text));
}
std::string Outcome(const std::string& text) { return fixtures::Outcome(Checked(text)); }
std::string ErrorFor(const std::string& text) {
  return ErrorOf([&] { Checked(text); });
}
Simulator Running(const std::string& text) { return Simulator(fixtures::BuildOf(kBuffers + text)); }

// A kernel whose parameters take 1, 16 and 8 bytes.
std::string Kernel(const std::string& middle, const std::string& clauses = "") {
  return fmt::format(
      "state out : f32[96]\nkernel k(tag: i8, {}, out: f32*) from \"features_13_sm_86.cubin\" "
      "symbol \"bounded\" {}\n",
      middle, clauses);
}

TEST(Constants, MustFitTheirType) {
  for (const auto& [buffer, type, largest, too_large] :
       {std::array{"h", "f16", "65519", "65520"},
        {"h", "f16", "65519.9", "65520.0"},
        {"b", "bf16", "3.39e38", "3.4e38"},
        {"s", "f32", "3.4028235e38", "3.4028236e38"}}) {
    for (const std::string sign : {"", "-"}) {
      for (const std::string& use : {fmt::format("fill({}, {}@)", buffer, sign),
                                     fmt::format("static t : {}[1] = [{}@]", type, sign)}) {
        const auto with = [&](const char* value) {
          return std::string(use).replace(use.find('@'), 1, value);
        };
        EXPECT_EQ(Outcome(with(largest)), "proved") << use;
        EXPECT_THAT(ErrorFor(with(too_large)), HasSubstr(fmt::format("does not fit in {}", type)));
      }
    }
  }
  EXPECT_THAT(ErrorFor(Kernel("p: {a: f16, f64}") + "k<<<1, 96>>>(0, {1e5, 0}, out)"),
              HasSubstr("p.a = 100000 does not fit in f16, whose largest value is 65504"));
}

TEST(Constants, MustNotOverflowOnTheWay) {
  EXPECT_THAT(ErrorFor("fill(d, 1e999)"), HasSubstr("outside the range of f64"));
  for (const char* value : {"1e200 * 1e200", "pow(2, 1024)", "1.0 / (3 - 3)", "sqrt(-1)"}) {
    EXPECT_THAT(ErrorFor(fmt::format("const C = min({}, 1)", value)),
                HasSubstr(fmt::format("'{}' has no finite value in f64", value)));
  }
  EXPECT_EQ(Outcome("const N = 0\nif N > 0 { fill(s, 1.0 / N)\nfill(h, 1e9) }"), "proved");
}

TEST(Constants, MustFitInTheBuilderToo) {
  Builder plan;
  const Slice y = plan.Output("y", ElementType::kF64, {1});
  EXPECT_THAT(ErrorOf([&] { plan.Fill(y, Real(1e200) * 1e200); }), HasSubstr("not fit in f64"));
  EXPECT_THAT(ErrorOf([&] { plan.Static("t", ElementType::kF32, {1}, {1e39}); }),
              HasSubstr("not fit in f32"));
}

TEST(Infinity, CanBeWrittenOnPurpose) {
  Simulator gpu = Running(
      "static t : f16[4] = [inf, -inf, -1.0 / 0.0, min(inf, 2)]\ncopy(h, t)\nparam x : f32\n"
      "require x < inf\nfill(s[0], -inf)\nfill(s[1], x * inf)\nfill(s[2], max(-inf, x))\n"
      "proc own(inf) { fill(s[3], inf) }\nown(7)");
  gpu.Set("x", 2.0);
  gpu.Run();
  EXPECT_THAT(ValuesOf<uint16_t>(gpu.Read("h")), ElementsAre(0x7c00, 0xfc00, 0xfc00, 0x4000));
  EXPECT_THAT(ValuesOf<float>(gpu.Read("s")), ElementsAre(-INFINITY, INFINITY, 2, 7));
  EXPECT_EQ(Outcome("const inf = 3\nfill(s[inf], 0)"), "proved");
  EXPECT_THAT(ErrorFor("state n : i32[1]\nfill(n, inf)"), HasSubstr("holds integers"));
}

TEST(VaryingNumbers, AreRefutedWhereTheyFirstOverflow) {
  EXPECT_EQ(Outcome("param n : i32 in -65519..65520\nfill(h, n)"), "proved");
  EXPECT_EQ(Outcome("param n : i32 in 0..99999\nfill(h, n)"), "refuted launch at n=65520");
  EXPECT_EQ(Outcome("param n : i32 in 0..99999\nfill(h, -n)\nrequire n < 9"), "proved");
  EXPECT_EQ(Outcome("for i in 0..9 { fill(h, i * 10000) }"), "refuted launch at i=7");
  EXPECT_EQ(Outcome("for i in 0..50 { fill(s, pow(10, i)) }"), "refuted launch at i=39");
  EXPECT_EQ(Outcome("for i in 0..4 { fill(d, 1.0 / i) }"), "refuted launch at i=0");
  EXPECT_EQ(Outcome("for i in 0..4 { if i > 0 { fill(d, 1.0 / i) } }"), "proved");
  EXPECT_EQ(Outcome("for i in 0..4 { fill(d[0..i], 1.0 / i) }"), "proved");
  EXPECT_EQ(Outcome(Kernel("p: {a: f16, f64}") +
                    "param n : i32 in 0..99999\nk<<<1, 96>>>(0, {n, n}, out)"),
            "refuted launch at n=65520");
}

TEST(FloatsOfIntegerParams, AreRefutedOnlyByARunThatThePlanAllows) {
  const std::string plan = "param n : i32 in 0..100\nfill(h, n * 1000.5)\n";
  EXPECT_EQ(Outcome(plan), "refuted launch at n=66");
  EXPECT_EQ(Outcome(plan + "require n < 66"), "proved");
  EXPECT_EQ(Outcome(plan + "require n * 1000.5 < 65504"), "proved");
  EXPECT_EQ(Outcome("param n : i64 in -(1 << 40)..1 << 40\nfill(s, 1.0 / n)"),
            "refuted launch at n=0");
  EXPECT_EQ(Outcome("param t : i32 in 0..100000\nfill(h, min(pow(2, t), 1024))"), "proved");
}

TEST(FloatsOfParams, AreCheckedAtEachRun) {
  Simulator gpu = Running(
      "param x : f32\nparam cap : f64\nfill(h, min(x, cap))\n"
      "for i in 0..2 { if i > 0 { fill(d, pow(cap, 2) / i) } }");
  const auto refusal = [&](double x, double cap) {
    return ErrorOf([&] {
      gpu.Set("x", x);
      gpu.Set("cap", cap);
      gpu.Run();
    });
  };
  EXPECT_THAT(refusal(1e39, 1), HasSubstr("param x is 1e+39, which does not fit in f32"));
  EXPECT_THAT(refusal(1e5, INFINITY), HasSubstr("value does not fit in f16"));
  EXPECT_THAT(refusal(1, 1e200), HasSubstr("value does not fit in f64"));
  EXPECT_THAT(ValuesOf<uint16_t>(gpu.Read("h")), testing::Each(0));
  gpu.Set("x", -INFINITY);
  gpu.Set("cap", 3);
  gpu.Run();
  EXPECT_THAT(ValuesOf<uint16_t>(gpu.Read("h")), testing::Each(0xfc00));
  EXPECT_THAT(ValuesOf<double>(gpu.Read("d")), testing::Each(9));
}

TEST(Statics, HaveTheirBuffersShapeIfTheyNest) {
  const auto error_for = [](const char* values) {
    return ErrorFor(fmt::format("static t : i32[2, 3] = {}", values));
  };
  EXPECT_EQ(Outcome("static t : i32[2, 3] = [[1, 2, 3], [4, 5, 6]]"), "proved");
  EXPECT_EQ(Outcome("static t : i32[2, 3] = [1, 2, 3, 4, 5, 6]"), "proved");
  EXPECT_THAT(error_for("[[1, 2], [3, 4], [5, 6]]"),
              HasSubstr("i32[2, 3] needs a list of 2 here, but this is a list of 3 [SHAPE]"));
  EXPECT_THAT(error_for("[[1, 2, 3, 4], [5, 6]]"), HasSubstr("5:25: error"));
  EXPECT_THAT(error_for("[[1, 2, 3], 4]"), HasSubstr("a list of 3 here, but this is a number"));
  EXPECT_THAT(error_for("[[1, 2, [3]], [4, 5, 6]]"), HasSubstr("needs a number here"));
}

// What comes of launching a kernel that takes one float, `x`, and requires `condition`.
std::string Required(const char* type, const char* condition, const std::string& launch) {
  const std::string directory = testing::TempDir();
  std::ofstream(directory + "/idle.sass")
      << fmt::format(".kernel idle\n.registers 8\n.param {}\n[B------:R-:W-:-:S05] EXIT ;\n",
                     SizeOf(ParseElementType(type).value()));
  return fixtures::Outcome(Check(ParsePlan(
      directory + "/t.plan", fmt::format("kernel idle(x: {}) from \"idle.sass\" requires {}\n{}",
                                         type, condition, launch))));
}

TEST(Requires, SeeTheFloatThatTheKernelGets) {
  EXPECT_EQ(Required("f32", "x > 0", "idle<<<1, 1>>>(1e-8)"), "proved");
  EXPECT_EQ(Required("f16", "x > 0", "idle<<<1, 1>>>(1e-8)"), "refuted launch");
  EXPECT_EQ(Required("f32", "x < 1", "idle<<<1, 1>>>(0.99999999)"), "refuted launch");
  EXPECT_EQ(Required("f32", "x / 2 > 0", "idle<<<1, 1>>>(1)"), "proved");
  EXPECT_EQ(Required("f16", "x > 0", "for i in 0..12 { idle<<<1, 1>>>(pow(0.1, i)) }"),
            "refuted launch at i=8");
  EXPECT_EQ(Required("f16", "x < 4096", "for i in 0..4096 { idle<<<1, 1>>>(i) }"),
            "refuted launch at i=4095");
  const std::string by_param = "param n : i32 in 1..512\nidle<<<1, 1>>>(n)";
  EXPECT_EQ(Required("f16", "x > 0.5 && 2 * x < 1024", by_param), "proved");
  EXPECT_EQ(Required("bf16", "x > 0.5 && 2 * x < 1024", by_param), "refuted launch at n=511");
}

RC_GTEST_PROP(WholeFloats, AreRoundedAndComparedAsTheProcessorDoes, ()) {
  const Variable n("n", {-Int::Pow2(31), Int::Pow2(31)});
  const int value = PickInt(-(1 << 12), 1 << 12) * (1 << PickInt(0, 18)) + PickInt(-2, 2);
  const Assignment at = {{n, value}};
  for (const ElementType type : {ElementType::kBF16, ElementType::kF32}) {
    RC_ASSERT(RoundedTo(type, n).Evaluate(at).ToDouble() ==
              DecodeFloat(EncodeFloat(value, type), type));
  }
  const Real square = Real(Expr(n)) * Real(Expr(n)) - 1.0;
  for (const auto op : {Real::Op::kLess, Real::Op::kLessEqual, Real::Op::kEqual}) {
    const Real near = square.Evaluate(at) + PickInt(-2, 2) / 2.0;
    for (const auto& [a, b] : {std::pair(square, near), {near, square}}) {
      RC_ASSERT(CompareExactly(op, a, b).value().Evaluate(at).ToDouble() ==
                Real::Apply(op, a, b).Evaluate(at));
    }
  }
}

}  // namespace
}  // namespace doorbell
