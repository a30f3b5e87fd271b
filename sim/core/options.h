#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace doorbell::sim {

class Profiler;

// How a warp's lanes are run. With none, every instruction takes the general path.
enum class Simd : uint8_t { kNone, kPortable, kAvx2 };

// How to run. The result of a correct launch depends only on `order_seed` and `is_cooperative`.
struct Options {
  int threads = 0;  // 0 for one on each core.
  // Told, from time to time and from any one thread at once, how many more blocks have ended.
  std::function<void(uint64_t blocks)> progress;
  Profiler* profiler = nullptr;
  std::optional<Simd> simd;  // The CPU must have it. By default, its fastest.
  // Chooses among the orders that the hardware may take: of a block's warps, of a diverged warp's
  // groups, of the lanes of an atomic, and of when a cp.async lands. Without it there is one fixed
  // order, which runs tens of times faster.
  std::optional<uint32_t> order_seed;
  // All of a launch's blocks are alive at once, and get the workspace that a grid sync needs.
  bool is_cooperative = false;
  // What each byte of a block's shared memory starts as. By default, kPoison.
  std::optional<uint8_t> shared_poison;
  // Given what kernels print, in the order of their blocks, and from any one thread at once.
  // Without it, that goes to standard output.
  std::function<void(std::string_view text)> print;
  // For a search that only wants a fault, on one thread: the warp instructions that are left, which
  // the run counts down before it stops with kLimit. A large grid is then run from both its ends.
  uint64_t* budget = nullptr;
};

}  // namespace doorbell::sim
