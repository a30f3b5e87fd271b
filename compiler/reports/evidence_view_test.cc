#include "compiler/reports/evidence_view.h"

#include <gmock/gmock.h>

#include "verify/ledger/evidence.h"

namespace doorbell::reports {
namespace {

using testing::HasSubstr;

TEST(DrawEvidence, MarksOnlyThePartThatLiesOutside) {
  // Gaps of 92, 4 and 4: each has 12%, and its share of the other 64%.
  const std::string html = DrawEvidence({"x", {0, 96}, {{92, 100}, "reads"}});
  EXPECT_THAT(html, HasSubstr(R"("allowed" style="left:0.00%;width:85.44%")"));
  EXPECT_THAT(html, HasSubstr(R"("touched" style="left:70.88%;width:29.12%")"));
  EXPECT_THAT(html, HasSubstr(R"("trouble" style="left:85.44%;width:14.56%")"));
}

TEST(DrawEvidence, MarksWhatTwoThreadsShareAndNamesBoth) {
  const Touched store{{0, 50}, "writes", {{1, 0, 0}}, {{2, 0, 0}}, "STG", "<k>.cu", 7};
  const Touched load{{25, 100}, "reads", {{3, 0, 0}}, {{4, 0, 0}}, "LDG"};
  const std::string html = DrawEvidence({"x", {0, 100}, store, load});
  EXPECT_THAT(html, HasSubstr(R"("trouble" style="left:28.00%;width:28.00%")"));
  EXPECT_THAT(
      html, HasSubstr("block (1, 0, 0) · thread (2, 0, 0) · &#60;k&#62;.cu:7</small><small>STG<"));
  EXPECT_THAT(html, HasSubstr("reads bytes 25..100<small>block (3, 0, 0) · thread (4, 0, 0)<"));
}

TEST(DrawEvidence, MarksTheUnwrittenByte) {
  // Gaps of 50, 1 and 49.
  const std::string html = DrawEvidence(
      {.space = "x", .allowed = {0, 100}, .touch = {{0, 100}, "reads"}, .unwritten = 50});
  EXPECT_THAT(html, HasSubstr("nothing has written byte 50<"));
  EXPECT_THAT(html, HasSubstr(R"("trouble" style="left:44.00%;width:12.64%")"));
}

TEST(DrawEvidence, TakesARangeThatRunsBackwards) {
  EXPECT_THAT(DrawEvidence({"x", {0, 4}, {{4, 0}}}),
              HasSubstr(R"("trouble" style="left:0.00%;width:100.00%")"));
}

}  // namespace
}  // namespace doorbell::reports
