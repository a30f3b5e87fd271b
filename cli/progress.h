#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "compiler/doorbell.h"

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

// The same for a check. A thread of its own draws it, so its clock moves during one long query too.
class CheckProgress {
 public:
  // It draws nothing unless standard error is a terminal. `task` is shown while no launch is being
  // proved.
  explicit CheckProgress(std::string task);

  void Update(const ProofProgress& progress);

 private:
  void Draw(const std::stop_token& stop);

  std::string task_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  ProofProgress progress_;
  std::jthread drawer_;
};

}  // namespace doorbell::cli
