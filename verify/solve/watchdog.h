#pragma once

#include <chrono>
#include <condition_variable>
#include <ctime>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace doorbell::verify {

// Interrupts work that has had its allowance of processor time. Time in which the working thread
// does not run, as in a pause or on a busy machine, does not count.
class Watchdog {
 public:
  // `interrupt` is called from another thread, again and again until the work returns.
  Watchdog(std::chrono::nanoseconds allowance, std::function<void()> interrupt);

  // Does `work` on the calling thread, and returns whether it was left alone.
  bool Watch(const std::function<void()>& work);

 private:
  struct Deadline {
    clockid_t clock;  // Of the working thread.
    std::chrono::nanoseconds time;
  };

  void Patrol(const std::stop_token& stop);

  std::chrono::nanoseconds allowance_;
  std::function<void()> interrupt_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::optional<Deadline> deadline_;  // While there is work.
  bool has_interrupted_ = false;
  std::jthread patrol_;
};

}  // namespace doorbell::verify
