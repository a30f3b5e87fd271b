// Small random plans of copies and fills, each with a plainly unrolled account of what it does.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace doorbell::testdata {

// Gives a number in least..most, both included.
using Pick = std::function<int(int least, int most)>;

// Every buffer holds this many i32. They are declared in this order.
inline constexpr int kRandomBufferSize = 24;
enum RandomBuffer { kInputX, kStateS, kOutputY, kTempA, kTempB, kTempC, kRandomBuffers };

struct Span {
  int buffer;
  int64_t first;
};

struct PlainLaunch {
  Span to;
  std::optional<Span> from;  // Absent for a fill.
  int64_t count;
  int64_t value;
};

struct RandomPlan {
  std::string text;
  std::vector<PlainLaunch> launches;
};

RandomPlan MakeRandomPlan(const Pick& pick);

}  // namespace doorbell::testdata
