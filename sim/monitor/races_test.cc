#include "sim/monitor/races.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "encoder/sass/effects.h"
#include "fixtures/property.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"
#include "sim/monitor/vector_clock.h"

namespace doorbell::sim {
namespace {

using fixtures::PickInt;
using sass::Strength;
using sass::Touch;

Register OffsetsOf(int stride, int rotation = 0) {
  Register offsets;
  for (int lane = 0; lane < kWarpSize; ++lane) offsets[lane] = (lane + rotation) % 32 * stride;
  return offsets;
}

std::string Global(RaceDetector& races, const LaneAccess& access) {
  return races.Access(/*is_shared=*/false, access).value_or("");
}

// One access to the same word from each of several blocks. Returns whether the last one races.
bool LastBlockRaces(const std::vector<std::pair<Touch, Strength>>& accesses) {
  RaceDetector races;
  bool found = false;
  for (uint32_t block = 0; const auto& [touch, strength] : accesses) {
    EXPECT_FALSE(found);
    races.BeginBlock({block++, 0, 0}, 1);
    found = !Global(races, {{0, 4}, touch, 0, 15, strength}).empty();
  }
  return found;
}

TEST(Scopes, AnAtomicOfBlockScopeIsWeakToOtherBlocks) {
  const std::pair narrow{Touch::kAtomic, Strength::kBlock};
  const std::pair wide{Touch::kAtomic, Strength::kDevice};
  EXPECT_FALSE(LastBlockRaces({wide, wide}));
  EXPECT_TRUE(LastBlockRaces({narrow, wide}));
  EXPECT_TRUE(LastBlockRaces({wide, narrow}));
  RaceDetector races;
  races.BeginBlock({}, 2);
  for (const uint32_t thread : {0, 1}) {
    EXPECT_EQ(Global(races, {{0, 4}, narrow.first, thread, 15, narrow.second}), "");
  }
}

TEST(Scopes, AStrongAccessHidesNoWeakOne) {
  const std::pair strong_read{Touch::kRead, Strength::kDevice};
  const std::pair read{Touch::kRead, Strength::kWeak};
  const std::pair atomic{Touch::kAtomic, Strength::kDevice};
  EXPECT_TRUE(LastBlockRaces({strong_read, read, strong_read, strong_read, atomic}));
  EXPECT_TRUE(LastBlockRaces({strong_read, atomic, read}));

  // One block clears a counter, which all then add to.
  RaceDetector races;
  races.BeginBlock({}, 4);
  EXPECT_EQ(Global(races, {{0, 4}, Touch::kWrite, 0}), "");
  races.MeetAll();
  for (uint32_t thread = 0; thread < 4; ++thread) {
    EXPECT_EQ(Global(races, {{0, 4}, Touch::kAtomic, thread, 15, Strength::kDevice}), "");
  }
  races.BeginBlock({1, 0, 0}, 4);
  EXPECT_EQ(Global(races, {{0, 4}, Touch::kAtomic, 0, 15, Strength::kDevice}),
            "thread 0 of block (0, 0, 0) wrote");
}

TEST(Rows, StillNameEachLaneOnceTheyAreSplit) {
  RaceDetector races;
  const Register offsets = OffsetsOf(8);
  for (uint32_t block = 0; block < 100; ++block) {
    races.BeginBlock({block, 0, 0}, 64);
    ASSERT_TRUE(races.TryWarp({false, true, 8, 32, kAllLanes, 256 * block, &offsets}));
  }
  EXPECT_EQ(Global(races, {{256 * 7 + 8 * 5 + 3, 1}, Touch::kRead, 0}),
            "thread 37 of block (7, 0, 0) wrote");
}

TEST(Warps, HoldOnlyUsedWordsAgainstLaterStores) {
  RaceDetector races;
  races.BeginBlock({}, 64);
  const Register offsets = OffsetsOf(16);
  const auto load = [&](uint8_t spare) {
    return races.TryWarp({true, false, 16, 0, kAllLanes, 0, &offsets, 0b0001, spare});
  };
  ASSERT_TRUE(load(0b0010));
  EXPECT_EQ(races.Access(true, {{4, 4}, Touch::kWrite, 32}), std::nullopt);
  EXPECT_EQ(races.Access(true, {{16, 4}, Touch::kWrite, 32}), "thread 1 of block (0, 0, 0) read");
  EXPECT_TRUE(load(0b0100));
  EXPECT_FALSE(load(0b0010));
}

TEST(Exits, LeaveAReadUnorderedAmongManyOthers) {
  RaceDetector races;
  races.BeginBlock({}, 96);
  const Register offsets = OffsetsOf(0);
  for (const uint32_t first : {0, 32, 64}) {
    ASSERT_TRUE(races.TryWarp({true, false, 4, first, kAllLanes, 0, &offsets}));
  }
  races.MeetAll(std::array<uint32_t, 3>{0, kAllLanes, 0});
  EXPECT_THAT(races.Access(true, {{0, 4}, Touch::kWrite, 0}).value_or(""),
              testing::ContainsRegex("thread (3[2-9]|[45][0-9]|6[0-3]) .* read"));
}

// Keeps every access, and a vector clock for every thread.
class Reference {
 public:
  static constexpr int kThreads = 3 * kWarpSize;

  void BeginBlock() {
    ++block_;
    for (int thread = 0; thread < kThreads; ++thread) {
      clocks_[thread] = {};
      clocks_[thread][thread] = 1;
    }
  }

  void Meet(int first_thread, int count, uint32_t lanes) {
    std::vector<int> met;
    for (int thread = first_thread; thread < first_thread + count; ++thread) {
      if (HasLane(lanes, thread % kWarpSize)) met.push_back(thread);
    }
    Clock joined{};
    for (const int thread : met) {
      for (int i = 0; i < kThreads; ++i) joined[i] = std::max(joined[i], clocks_[thread][i]);
    }
    for (const int thread : met) ++(clocks_[thread] = joined)[thread];
  }

  bool Races(bool is_shared, const LaneAccess& access) {
    const int thread = static_cast<int>(access.thread);
    const bool writes = access.touch == Touch::kWrite;
    for (uint64_t byte = access.bytes.base; byte < access.bytes.end(); ++byte) {
      std::vector<Event>& events = events_[{is_shared ? block_ : 0, byte}];
      for (const Event& event : events) {
        const bool is_before = event.block == block_ && event.time <= clocks_[thread][event.thread];
        if (!is_before && (writes || event.writes)) return true;
      }
      events.push_back({block_, thread, clocks_[thread][thread], writes});
    }
    return false;
  }

 private:
  using Clock = std::array<int, kThreads>;
  struct Event {
    int block;
    int thread;
    int time;
    bool writes;
  };

  int block_ = 0;
  std::array<Clock, kThreads> clocks_{};
  std::map<std::pair<int, uint64_t>, std::vector<Event>> events_;
};

// With barriers only for whole warps and blocks, the two accesses that are kept miss nothing.
RC_GTEST_PROP(RandomAccesses, RaceExactlyWhenTheReferenceSays, ()) {
  RaceDetector races;
  Reference reference;
  const bool is_shared = PickInt(0, 1) == 0;
  const bool splits_warps = PickInt(0, 3) == 0;
  const uint32_t usual_bytes = 1 << PickInt(0, 4);
  for (int step = 0; step < 24; ++step) {
    const int choice = step == 0 ? 0 : PickInt(0, 19);
    const int warp = PickInt(0, 2);
    if (choice == 0) {
      races.BeginBlock({}, Reference::kThreads);
      reference.BeginBlock();
    } else if (choice < 6) {
      races.MeetAll();
      reference.Meet(0, Reference::kThreads, kAllLanes);
    } else if (choice < 9) {
      const uint32_t lanes = splits_warps ? 0xffffU << PickInt(0, 16) : kAllLanes;
      races.MeetLanes(warp, lanes);
      reference.Meet(warp * kWarpSize, kWarpSize, lanes);
    } else {
      const bool writes = PickInt(0, 3) == 0;
      const uint32_t bytes = PickInt(0, 7) == 0 ? 1 << PickInt(0, 4) : usual_bytes;
      const int shape = PickInt(writes ? 1 : 0, 5);
      const Register offsets = OffsetsOf(shape == 0 ? 0 : static_cast<int>(bytes), shape == 1);
      const uint32_t lanes = shape == 2 ? 0xf << PickInt(0, 28) : kAllLanes;
      const uint64_t base = 4096 - 512 * PickInt(0, 1);
      const uint32_t first = warp * kWarpSize;
      const bool is_done = PickInt(0, 3) != 0 &&
                           races.TryWarp({is_shared, writes, bytes, first, lanes, base, &offsets});
      bool is_found = false;
      bool is_real = false;
      ForEachLane(lanes, [&](int lane) {
        const LaneAccess access{
            {base + offsets[lane], bytes}, writes ? Touch::kWrite : Touch::kRead, first + lane};
        is_found = is_found || (!is_done && races.Access(is_shared, access));
        is_real = is_real || reference.Races(is_shared, access);
      });
      RC_ASSERT(is_found == is_real || (splits_warps && is_real));
      if (is_real) return;
    }
  }
}

RC_GTEST_PROP(VectorClocks, JoinAsMapsDo, ()) {
  using Times = std::map<uint32_t, uint32_t>;
  std::vector<std::pair<VectorClock, Times>> clocks(1);
  for (int step = 0; step < 30; ++step) {
    const auto any = [&] { return clocks[PickInt(0, static_cast<int>(clocks.size()) - 1)]; };
    auto [clock, expected] = any();
    auto [other, added] = any();
    if (PickInt(0, 1) == 0) {
      const uint32_t block = PickInt(0, 1) == 0 ? PickInt(0, 10) : PickInt(0, 700);
      VectorClock::Times times{};
      const int warp = PickInt(0, 1);
      times[warp] = PickInt(1, 9);
      other = VectorClock(block, times);
      added = {{block * kWarpsPerBlock + warp, times[warp]}};
    }
    clock.Join(other);
    for (const auto& [warp, time] : added) expected[warp] = std::max(expected[warp], time);
    clocks.emplace_back(clock, expected);
  }
  Times all;
  for (const auto& [clock, expected] : clocks) all.insert(expected.begin(), expected.end());
  for (auto& [clock, expected] : clocks) {
    for (const auto& [warp, time] : all) RC_ASSERT(clock.At(warp) == expected[warp]);
  }
}

}  // namespace
}  // namespace doorbell::sim
