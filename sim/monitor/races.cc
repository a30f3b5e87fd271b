#include "sim/monitor/races.h"

#include <algorithm>
#include <utility>

#include "sim/core/fault.h"

namespace doorbell::sim {

using sass::Touch;

RaceDetector::Kind RaceDetector::KindOf(Touch touch, bool is_strong) {
  if (touch == Touch::kRead) return is_strong ? Kind::kStrongRead : Kind::kRead;
  return is_strong ? Kind::kAtomic : Kind::kWrite;
}

bool RaceDetector::Clash(Kind a, Kind b) {
  const auto [least, most] = std::minmax(a, b);
  return a == Kind::kWrite || b == Kind::kWrite || (least == Kind::kRead && most == Kind::kAtomic);
}

const char* RaceDetector::VerbOf(Kind kind) {
  return std::array{"read", "wrote", "changed", "read"}[static_cast<size_t>(kind)];
}

void RaceDetector::BeginBlock(const Dim3& id, uint32_t threads) {
  if (global_.events.size() + blocks_.size() > limits_.named) Forget();
  blocks_.push_back(id);
  shared_ = {};
  seen_.resize(threads);
  last_met_.assign(threads, std::nullopt);
  for (std::vector<uint32_t>& times : seen_) times.clear();
  now_ = all_met_ = 0;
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

void RaceDetector::MeetAll(const std::vector<uint32_t>& exited) {
  std::vector<uint32_t> newly;
  for (const uint32_t thread : exited) {
    if (!last_met_[thread]) newly.push_back(thread);
  }
  for (const uint32_t thread : newly) last_met_[thread] = all_met_;
  for (size_t other = 0; other < seen_.size() && !newly.empty(); ++other) {
    if (last_met_[other] || seen_[other].empty()) continue;
    for (const uint32_t thread : newly) {
      last_met_[thread] = std::max(*last_met_[thread], seen_[other][thread]);
    }
  }
  all_met_ = ++now_;
}

bool RaceDetector::ComesBefore(const Event& event, uint32_t thread) const {
  return event.block == blocks_.size() - 1 &&
         (event.thread == thread || event.time < last_met_[event.thread].value_or(all_met_) ||
          (!seen_[thread].empty() && event.time < seen_[thread][event.thread]));
}

std::optional<std::string> RaceDetector::Access(bool is_shared, Region bytes, uint32_t used,
                                                Touch touch, uint32_t thread,
                                                sass::Strength strength, Reported reported) {
  uint32_t left = (used & ((1U << bytes.bytes) - 1)) << bytes.base % 4;
  for (uint64_t word = bytes.base / 4; left != 0; ++word, left >>= 4) {
    if (left % 16 == 0) continue;
    const Event event{.block = static_cast<uint32_t>(blocks_.size() - 1),
                      .time = now_,
                      .thread = static_cast<uint16_t>(thread),
                      .kind = KindOf(touch, strength != sass::Strength::kWeak),
                      .outside = KindOf(touch, strength == sass::Strength::kDevice),
                      .reported = reported,
                      .bytes = static_cast<uint8_t>(left % 16)};
    std::optional<std::string> other = Note(is_shared ? shared_ : global_, word, event);
    if (!other && !is_shared) other = CheckForgotten(word, event);
    if (other) return other;
  }
  return std::nullopt;
}

std::optional<std::string> RaceDetector::Note(History& history, uint64_t word, Event event) {
  std::vector<Event>& events = history.events;
  uint32_t& list = history.lists[word / kPageWords][word % kPageWords];
  uint8_t kept = event.bytes;
  for (uint32_t* link = &list; *link != 0;) {
    Event& earlier = events[*link];
    if ((earlier.bytes & event.bytes) != 0) {
      const bool in_one_block = earlier.block == event.block;
      const bool is_untimed = in_one_block &&
                              earlier.thread / kWarpSize == event.thread / kWarpSize &&
                              (earlier.reported == Reported::kAfterWarpSync ||
                               event.reported == Reported::kAfterWarpSync);
      if (is_untimed || ComesBefore(earlier, event.thread)) {
        // A later access of the same kind stands for an earlier one, if its time is exact.
        const bool is_exact =
            event.reported == Reported::kAtOnce || event.reported == Reported::kLate;
        const bool is_repeat = earlier.thread == event.thread && earlier.reported == event.reported;
        if ((is_repeat || (is_exact && ComesBefore(earlier, event.thread))) &&
            earlier.kind == event.kind && earlier.outside == event.outside) {
          earlier.bytes &= ~event.bytes;
        }
      } else if (in_one_block ? Clash(earlier.kind, event.kind)
                              : Clash(earlier.outside, event.outside)) {
        const auto [x, y, z] = blocks_[earlier.block];
        return fmt::format("thread {} of block ({}, {}, {}) {}", earlier.thread, x, y, z,
                           VerbOf(earlier.kind));
      } else if (!in_one_block && earlier.outside == event.outside) {
        kept &= ~earlier.bytes;  // The earlier event races with all that this one would.
      }
    }
    if (earlier.bytes != 0) {
      link = &earlier.next;
    } else {
      history.unused = std::exchange(*link, std::exchange(earlier.next, history.unused));
    }
  }
  if (kept == 0 || event.reported == Reported::kIfUsed) return std::nullopt;
  if (history.unused == 0) {
    if (events.size() >= limits_.held) {
      throw Fault(
          FaultKind::kLimit,
          fmt::format(
              "the monitor cannot look for races in a block that makes over {} distinct accesses",
              limits_.held));
    }
    history.unused = events.size();
    events.emplace_back();
  }
  event.bytes = kept;
  event.next = std::exchange(list, history.unused);
  history.unused = std::exchange(events[list], event).next;
  return std::nullopt;
}

std::optional<std::string> RaceDetector::CheckForgotten(uint64_t word, const Event& event) const {
  const auto page = forgotten_.find(word / kPageWords);
  if (page == forgotten_.end()) return std::nullopt;
  for (const Kind kind : {Kind::kRead, Kind::kWrite, Kind::kAtomic, Kind::kStrongRead}) {
    const int bytes = page->second[word % kPageWords] >> 4 * static_cast<int>(kind);
    if ((bytes & event.bytes) != 0 && Clash(kind, event.outside)) {
      return fmt::format("an earlier block {}", VerbOf(kind));
    }
  }
  return std::nullopt;
}

void RaceDetector::Forget() {
  for (const auto& [number, lists] : global_.lists) {
    std::array<uint16_t, kPageWords>& page = forgotten_[number];
    for (size_t word = 0; word < kPageWords; ++word) {
      for (uint32_t at = lists[word]; at != 0; at = global_.events[at].next) {
        page[word] |= global_.events[at].bytes << 4 * static_cast<int>(global_.events[at].outside);
      }
    }
  }
  global_ = {};
  blocks_.clear();
}

}  // namespace doorbell::sim
