#pragma once

#include <cstdint>
#include <functional>

namespace doorbell::sim {

class Profiler;

// How to run. None of it changes a result.
struct Options {
  int threads = 0;  // 0 for one on each core.
  // Told, from time to time and from any one thread at once, how many more blocks have ended.
  std::function<void(uint64_t blocks)> progress;
  Profiler* profiler = nullptr;
};

}  // namespace doorbell::sim
