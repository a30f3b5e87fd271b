#pragma once

#include <chrono>

namespace doorbell::cli {

// A line on standard error that says how far a run has got, once it has gone on for a while. It is
// wiped at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { Wipe(); }

  void Show(double share);
  void Wipe();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point began_;
  Clock::time_point next_;
  bool is_shown_ = false;
};

}  // namespace doorbell::cli
