#include "program/target/print_format.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace doorbell {
namespace {

using testing::ElementsAre;

std::vector<uint32_t> OffsetsOf(std::string_view format) {
  std::vector<uint32_t> offsets;
  for (const PrintPiece& piece : ParsePrintFormat(format)) {
    if (piece.conversion) offsets.push_back(piece.conversion->offset);
  }
  return offsets;
}

TEST(PrintFormat, AlignsEachValueToItsSize) {
  EXPECT_THAT(OffsetsOf("%d %f %c %hd %lu %x %s"), ElementsAre(0, 8, 16, 20, 24, 32, 40));
  EXPECT_THAT(OffsetsOf("%*.*f%dd"), ElementsAre(8, 16));
}

TEST(PrintFormat, KeepsWhatIsNoConversionAsText) {
  for (const char* text : {"", "50%", "%n", "%-5.2", "%l"}) {
    const std::vector<PrintPiece> pieces = ParsePrintFormat(text);
    ASSERT_EQ(pieces.size(), 1) << text;
    EXPECT_EQ(pieces[0].text, text);
  }
  EXPECT_EQ(ParsePrintFormat("%%d").back().text, "%d");
  EXPECT_THAT(OffsetsOf("%*q %d"), ElementsAre(0));
}

TEST(PrintFormat, TakesAtMost32Arguments) {
  std::string format;
  for (int i = 0; i < 33; ++i) format += "%d";
  EXPECT_EQ(OffsetsOf(format).size(), 32);
  EXPECT_EQ(ParsePrintFormat(format).back().text, "%d");
}

}  // namespace
}  // namespace doorbell
