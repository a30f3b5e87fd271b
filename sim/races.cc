#include "sim/races.h"

#include <fmt/core.h>

#include <algorithm>

namespace doorbell::sim {

void RaceDetector::BeginBlock(const Dim3& id) {
  block_ = id;
  shared_.clear();
  MeetAll();
}

void RaceDetector::Meet(const std::vector<uint32_t>& threads) {
  std::vector<uint32_t> joined(seen_.size());
  ++now_;
  for (const uint32_t thread : threads) {
    for (size_t i = 0; i < seen_[thread].size(); ++i) {
      joined[i] = std::max(joined[i], seen_[thread][i]);
    }
    joined[thread] = now_;
  }
  for (const uint32_t thread : threads) seen_[thread] = joined;
}

void RaceDetector::MeetAll() { all_met_ = ++now_; }

bool RaceDetector::ComesBefore(const Event& event, uint32_t thread) const {
  return event.block == block_ &&
         (event.thread == thread || event.time < all_met_ ||
          (!seen_[thread].empty() && event.time < seen_[thread][event.thread]));
}

std::optional<std::string> RaceDetector::Access(bool is_shared, uint64_t byte, sass::Touch touch,
                                                uint32_t thread) {
  constexpr std::array kVerbs = {"read", "wrote", "changed"};
  if (!is_shared && global_.size() >= kRaceBytesLimit && !global_.contains(byte)) {
    return std::nullopt;
  }
  History& history = (is_shared ? shared_ : global_)[byte];
  const auto own = static_cast<size_t>(touch);
  for (size_t kind = 0; kind < history.size(); ++kind) {
    if (kind == own && touch != sass::Touch::kWrite) continue;
    for (const Event& event : history[kind]) {
      if (ComesBefore(event, thread)) continue;
      return fmt::format("thread {} of block ({}, {}, {}) {}", event.thread, event.block[0],
                         event.block[1], event.block[2], kVerbs[kind]);
    }
  }
  std::vector<Event>& alike = history[own];
  // One from an earlier block already races with everything that is to come.
  if (!alike.empty() && alike.front().block != block_) return std::nullopt;
  std::erase_if(alike, [&](const Event& event) { return ComesBefore(event, thread); });
  alike.push_back({block_, thread, now_});
  return std::nullopt;
}

}  // namespace doorbell::sim
