#include "recorder/cpp_text.h"
#include "base/element_type.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace doorbell::recorder {
namespace {

using testing::ElementsAre;

std::string Show(const CppType& type) {
  return fmt::format("{}{}x{}{}", type.is_const ? "const " : "",
                     type.element ? NameOf(*type.element) : "?", type.lanes,
                     type.is_pointer ? "*" : "");
}

std::vector<std::string> Show(const std::vector<CppParameter>& parameters) {
  std::vector<std::string> texts;
  texts.reserve(parameters.size());
  for (const auto& [name, type] : parameters) texts.push_back(name + ": " + Show(type));
  return texts;
}

TEST(CppText, ReadsTypes) {
  EXPECT_EQ(Show(ParseCppType("float4 const*")), "const f32x4*");
  EXPECT_EQ(Show(ParseCppType("unsigned long long")), "u64x1");
  EXPECT_EQ(Show(ParseCppType("int* const __restrict__")), "i32x1*");
  EXPECT_EQ(Show(ParseCppType("double (*) [16]")), "f64x1*");
  EXPECT_EQ(Show(ParseCppType("__half2")), "f16x2");
  EXPECT_EQ(Show(ParseCppType("float const* const*")), "u64x1*");
  EXPECT_EQ(Show(ParseCppType("Span<float const*>")), "?x1");
  EXPECT_EQ(Show(ParseCppType("void*")), "?x1*");
}

TEST(CppText, SplitsAMangledName) {
  const CppName name = ParseSymbol("_ZN2ns5scaleIfEEvPT_St4pairIiiE");
  EXPECT_EQ(name.last, "scale");
  EXPECT_THAT(name.parameters.value_or(std::vector<std::string>()),
              ElementsAre("float*", "std::pair<int, int>"));
  EXPECT_EQ(ParseSymbol("_Z4idlev").parameters, std::vector<std::string>());
  // It is not taken for the type float.
  EXPECT_EQ(ParseSymbol("f").last, "f");
  EXPECT_EQ(ParseSymbol("f").parameters, std::nullopt);
}

TEST(CppText, FindsTheDeclarationNearestToTheKernel) {
  Sources sources;
  sources.AddText(R"(__constant__ float taps[17];
    __global__ void scale(int* counts, int n) {}
    // __global__ void scale(char* no, char never)
    template <class T> __global__ void __launch_bounds__(64)
    scale(const T* __restrict__ x /* , y */, unsigned int, float rows[][N] = nullptr) {}
    __global__ void scale(double* sums, size_t n) { scale(a, b); })");
  EXPECT_THAT(Show(sources.ParametersOf("scale", 2, 2)), ElementsAre("counts: i32x1*", "n: i32x1"));
  EXPECT_THAT(Show(sources.ParametersOf("scale", 2, 6)), ElementsAre("sums: f64x1*", "n: u64x1"));
  EXPECT_THAT(Show(sources.ParametersOf("scale", 3, 5)),
              ElementsAre("x: const ?x1*", ": u32x1", "rows: f32x1*"));
  EXPECT_THAT(sources.ParametersOf("scal", 2, 2), testing::IsEmpty());
  EXPECT_EQ(sources.TypeOfVariable("taps"), ElementType::kF32);
}

}  // namespace
}  // namespace doorbell::recorder
