// One line of a benchmark's output, and the clocks behind it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <string_view>

namespace doorbell::bench {

struct Seconds {
  double wall = INFINITY;
  double cpu = INFINITY;  // Of all threads.
};

inline Seconds BestOf(int runs, const std::function<void()>& work) {
  Seconds best;
  for (int run = 0; run < runs; ++run) {
    const auto began = std::chrono::steady_clock::now();
    const std::clock_t cpu_began = std::clock();
    work();
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
    best.wall = std::min(best.wall, wall.count());
    best.cpu = std::min(best.cpu, static_cast<double>(std::clock() - cpu_began) / CLOCKS_PER_SEC);
  }
  return best;
}

// As in PrintFigure("saxpy / its loop", 6.1, "<= 10", "12 ms, 2.0 ms").
inline void PrintFigure(std::string_view what, double value, std::string_view target = "",
                        std::string_view detail = "") {
  fmt::print("  {:<56} {:>9.4g}  {:<8} {}\n", what, value, target, detail);
  std::fflush(stdout);
}

}  // namespace doorbell::bench
