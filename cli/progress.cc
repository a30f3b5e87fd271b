#include "cli/progress.h"

#include <fmt/core.h>

#include <iostream>
#include <utility>

namespace doorbell::cli {

void ProgressLine::Show(double share) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (began_ == Clock::time_point()) {
    began_ = now;
    next_ = now + 1s;
  }
  if (now < next_) return;
  next_ = now + 200ms;
  is_shown_ = true;
  std::cerr << fmt::format("\rrunning: {}% of blocks after {} s", static_cast<int>(100 * share),
                           (now - began_) / 1s);
}

void ProgressLine::Wipe() {
  if (std::exchange(is_shown_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace doorbell::cli
