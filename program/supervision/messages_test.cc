#include "program/supervision/messages.h"

#include <gmock/gmock.h>

#include "base/bytes.h"
#include "base/diagnostic.h"

namespace doorbell::supervision {
namespace {

LaunchAnswer AnswerWithADoubt() {
  return {.knows_pointers = true,
          .doubts = {{"race", Doubt::Strength::kFailsForSomeData, "why", "k.cu", 7, 2}}};
}

TEST(Messages, ComeBackAsTheyWereSent) {
  const auto answer = std::get<LaunchAnswer>(Decode(Encode(AnswerWithADoubt())));
  EXPECT_FALSE(answer.is_proved);
  EXPECT_TRUE(answer.knows_pointers);
  EXPECT_THAT(answer.doubts,
              testing::ElementsAre(testing::FieldsAre("race", Doubt::Strength::kFailsForSomeData,
                                                      "why", "k.cu", 7, testing::Optional(2))));
}

TEST(Messages, AreRefusedIfCutShortOrOfNoKnownKind) {
  const Bytes bytes = Encode(AnswerWithADoubt());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(Decode(ByteView(bytes).first(size)), Error) << size;
  }
  EXPECT_THROW(Decode(Bytes{99}), Error);
}

}  // namespace
}  // namespace doorbell::supervision
