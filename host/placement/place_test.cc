#include "host/placement/place.h"

#include <gtest/gtest.h>

#include <fstream>

#include "fixtures/pipeline.h"

namespace doorbell::placement {
namespace {

// In units of one temp.
uint64_t ArenaFor(const std::string& launches) {
  const Report report = Check(ParsePlan(
      "test.plan",
      "state s : f32[4, 64]\ntemp a : f32[4, 64]\ntemp b : f32[4, 64]\ntemp c : f32[4, 64]\n" +
          launches));
  EXPECT_EQ(fixtures::Outcome(report), "proved");
  return report.arena_bytes / 1024;
}

TEST(Place, SharesMemoryBetweenTempsThatAreNeverLiveTogether) {
  EXPECT_EQ(ArenaFor(""), 0);
  EXPECT_EQ(ArenaFor("copy(a, s)\ncopy(s, a)\ncopy(b, s)\ncopy(s, b)"), 1);
  EXPECT_EQ(ArenaFor("copy(a, s)\ncopy(b, a)\ncopy(c, b)\ncopy(s, c)"), 2);
}

TEST(Place, SharesWithinAnIteration) {
  EXPECT_EQ(
      ArenaFor("for i in 0..4 { copy(a[0], s[i])\ncopy(s[i], a[0])\ncopy(b, s)\ncopy(s, b) }"), 1);
}

TEST(Place, SharesWithinEachEntry) {
  const std::string body = "{ copy(a, s)\ncopy(s, a)\ncopy(b, s)\ncopy(s, b) }\n";
  EXPECT_EQ(ArenaFor("entry first " + body + "entry second " + body), 1);
}

TEST(Place, KeepsATempThatALoopCarries) {
  EXPECT_EQ(ArenaFor("copy(a, s)\nfor i in 0..4 { copy(s, a)\ncopy(b, s)\ncopy(s, b) }"), 2);
  EXPECT_EQ(ArenaFor("for i in 0..4 { copy(b, s)\ncopy(s, b)\ncopy(a[i], s[i]) }\ncopy(s, a)"), 2);
  EXPECT_EQ(ArenaFor("for i in 0..4 { copy(b, s)\ncopy(s, b)\ncopy(a[i], s[i])\ncopy(s[0..i + 1], "
                     "a[0..i + 1]) }"),
            2);
}

TEST(Place, KeepsATempThatIsNotProvedWritten) {
  // It writes one element, at a loaded index.
  std::ofstream(testing::TempDir() + "/put.sass") << R"(.kernel put
      .param 8
      .param 8
      MOV R2, c[0x0][0x168]
      MOV R3, c[0x0][0x16c]
      MOV R7, 0x4
      ULDC.64 UR4, c[0x0][0x118]
      LDG.E R6, [R2.64]
      IMAD.WIDE R4, R6, R7, c[0x0][0x160]
      STG.E [R4.64], R6
      EXIT)";
  const auto outcome = [](const std::string& loop, const std::string& after) {
    const Report report = Check(
        ParsePlan(
            testing::TempDir() + "/k.plan",
            "kernel put(t: i32*, at: const i32*) from \"put.sass\"\ninput at : i32[4] in 0..4\n"
            "temp t : i32[4]\ntemp u : i32[4]\nstate s : i32[4]\nfor i in 0..4 { fill(u, 7)\n" +
                loop + " }\n" + after),
        {.searches_for_faults = false});
    return fmt::format("{}, {} bytes", fixtures::Outcome(report), report.arena_bytes);
  };
  const std::string scatter = "put<<<1, 1>>>(t, at[i])";
  EXPECT_EQ(outcome("fill(t, 0)\n" + scatter, "copy(s, t)"), "proved, 256 bytes");
  EXPECT_EQ(outcome(scatter, "copy(s, t)"), "unknown initialized, 512 bytes");
  EXPECT_EQ(outcome(scatter, "put<<<1, 1>>>(t, at) assume initialized \"so\""),
            "assumed initialized, 512 bytes");
  EXPECT_EQ(outcome("put<<<1, 1>>>(t[0..i + 1], at) assume bounds \"so\"", ""),
            "assumed bounds, 512 bytes");
}

}  // namespace
}  // namespace doorbell::placement
