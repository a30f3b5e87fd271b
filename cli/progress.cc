#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace doorbell::cli {
namespace {

constexpr const char* kWipe = "\r\x1b[K";
constexpr size_t kProgressColumns = 79;

}  // namespace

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
  if (std::exchange(is_shown_, false)) std::cerr << kWipe;
}

CheckProgress::CheckProgress(std::string task) : task_(std::move(task)) {
  if (isatty(STDERR_FILENO) != 0) {
    drawer_ = std::jthread([this](const std::stop_token& stop) { Draw(stop); });
  }
}

void CheckProgress::Update(const ProofProgress& progress) {
  const std::lock_guard lock(mutex_);
  progress_ = progress;
}

void CheckProgress::Draw(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  const auto began = std::chrono::steady_clock::now();
  bool is_shown = false;
  std::unique_lock lock(mutex_);
  while (
      !sleep_.wait_for(lock, stop, is_shown ? 200ms : 1s, [&] { return stop.stop_requested(); })) {
    const auto& [done, total, kernel] = progress_;
    std::string text =
        fmt::format("checking for {} s: ", (std::chrono::steady_clock::now() - began) / 1s);
    text += done < total ? fmt::format("{} of {} proofs done, now {}", done, total, kernel) : task_;
    // A line that wraps could not be wiped, and a name is no command to the terminal.
    text.resize(std::min(text.size(), kProgressColumns));
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c > '~'; }, '?');
    std::cerr << kWipe + text;
    is_shown = true;
  }
  if (is_shown) std::cerr << kWipe;
}

}  // namespace doorbell::cli
