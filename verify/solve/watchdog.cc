#include "verify/solve/watchdog.h"

#include <absl/cleanup/cleanup.h>
#include <pthread.h>

#include <new>
#include <system_error>
#include <utility>

namespace doorbell::verify {
namespace {

constexpr int kLooksPerAllowance = 32;

std::chrono::nanoseconds TimeOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Watchdog::Watchdog(std::chrono::nanoseconds allowance, std::function<void()> interrupt)
    : allowance_(allowance), interrupt_(std::move(interrupt)) {
  try {
    patrol_ = std::jthread([this](const std::stop_token& stop) { Patrol(stop); });
  } catch (const std::system_error&) {
    // Not an Error, which would be taken for trouble within the analysis, and give a verdict.
    throw std::bad_alloc();
  }
}

bool Watchdog::Watch(const std::function<void()>& work) {
  const auto set_deadline = [&](std::optional<Deadline> deadline) {
    const std::lock_guard lock(mutex_);
    deadline_ = deadline;
  };
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  has_interrupted_ = false;
  set_deadline(Deadline{clock, TimeOn(clock) + allowance_});
  {
    const absl::Cleanup stand_down = [&] { set_deadline(std::nullopt); };
    work();
  }
  return !has_interrupted_;
}

void Watchdog::Patrol(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    sleep_.wait_for(lock, stop, allowance_ / kLooksPerAllowance, [] { return false; });
    if (!deadline_ || TimeOn(deadline_->clock) < deadline_->time) continue;
    has_interrupted_ = true;
    interrupt_();
  }
}

}  // namespace doorbell::verify
