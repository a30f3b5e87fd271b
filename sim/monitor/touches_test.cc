#include "sim/monitor/touches.h"

#include <gmock/gmock.h>

#include "program/placement.h"

namespace doorbell::sim {
namespace {

using testing::ElementsAre;

TEST(Touches, JoinsBytesThatAdjoin) {
  Touches touches({1000, 256}, /*is_exact=*/true);
  for (const Region bytes : {Region{1000, 4}, {1060, 4}, {1064, 128}, {1252, 4}}) {
    touches.Note(Touches::kRead, bytes);
  }
  EXPECT_THAT(touches.RegionsOf(Touches::kRead),
              ElementsAre(Region{1000, 4}, Region{1060, 132}, Region{1252, 4}));
  EXPECT_FALSE(touches.has_writes());

  touches.Note(Touches::kStrongRead, {1000, 16});
  touches.Note(Touches::kStrongWrite, {1004, 4});
  touches.Note(Touches::kStrongWrite, {1016, 4});
  EXPECT_THAT(touches.StrongRegions(), ElementsAre(Region{1000, 20}));
}

TEST(Touches, GivesAllOfTheMemoryUnlessExact) {
  Touches touches({1000, 256}, /*is_exact=*/false);
  touches.Note(Touches::kWrite, {1004, 4});
  EXPECT_THAT(touches.RegionsOf(Touches::kWrite), ElementsAre(Region{1000, 256}));
  EXPECT_THAT(touches.RegionsOf(Touches::kRead), ElementsAre());
}

}  // namespace
}  // namespace doorbell::sim
