#include "host/placement/place.h"

#include <gtest/gtest.h>

#include "testdata/pipeline.h"

namespace doorbell::placement {
namespace {

// In units of one temp.
uint64_t ArenaFor(const std::string& launches) {
  const Report report = Check(ParsePlan(
      "test.plan",
      "state s : f32[4, 64]\ntemp a : f32[4, 64]\ntemp b : f32[4, 64]\ntemp c : f32[4, 64]\n" +
          launches));
  EXPECT_EQ(testdata::Outcome(report), "proved");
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

}  // namespace
}  // namespace doorbell::placement
