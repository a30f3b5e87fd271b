// A backtracking search that stacks blocks from the bottom up. Time is cut into sections, and each
// has a floor: the offset below which nothing more will be placed. The floors form a skyline, and a
// valley is a run of equal floors that is lower than its neighbours. Each step takes one section in
// a valley. It tries each block that could lie on the floor there, and then tries leaving the floor
// empty. The bound on each section, and the split into independent stretches, follow Moffitt's
// MiniMalloc (ASPLOS 2023). After a restart, the sections that have failed most are taken first.
#include "host/placement/skyline.h"

#include <algorithm>
#include <random>
#include <span>
#include <tuple>

namespace doorbell::placement {
namespace {

constexpr uint64_t kNowhere = UINT64_MAX;
constexpr int kDeadEndsPerRestart = 100;
constexpr uint64_t kOneFailure = 256;  // In fixed point, so that they can fade.

struct Item {
  size_t block;
  int begin;  // Sections.
  int end;
  uint64_t bytes;
  uint64_t offset = kNowhere;
  uint64_t refused = kNowhere;  // An offset at which it has been tried.
  uint64_t rank = 0;
};

// A longest stretch of time in which nothing starts after something has ended.
struct Section {
  uint64_t floor = 0;
  uint64_t unplaced = 0;  // Bytes.
  uint64_t failures = 0;
  uint64_t lowest = 0;  // That any unplaced item over it could lie.
  uint64_t choices = 0;
};

using Items = std::span<Item*>;  // In order of their first sections.

class Search {
 public:
  Search(const std::vector<Block>& blocks, uint64_t capacity, int64_t budget)
      : capacity_(capacity), budget_(budget) {
    std::vector<std::tuple<size_t, bool, size_t>> events;
    for (size_t i = 0; i < blocks.size(); ++i) {
      items_.push_back({i, 0, 0, blocks[i].bytes});
      events.emplace_back(blocks[i].lifetime.first, false, i);
      events.emplace_back(blocks[i].lifetime.last, true, i);
    }
    std::ranges::sort(events);
    bool was_ending = true;
    for (const auto& [time, ends, i] : events) {
      if (was_ending && !ends) sections_.emplace_back();
      was_ending = ends;
      items_[i].end = static_cast<int>(sections_.size());
      if (!ends) items_[i].begin = items_[i].end - 1;
    }
    std::ranges::stable_sort(items_, {}, &Item::begin);
    for (const Item& item : items_) {
      for (Section& section : Under(item)) section.unplaced += item.bytes;
    }
  }

  bool Run(std::vector<Block>& blocks) {
    std::vector<Item*> all;
    for (Item& item : items_) all.push_back(&item);
    while (budget_ > 0) {
      Shuffle();
      dead_ends_left_ = kDeadEndsPerRestart;
      if (SolveEach(all)) {
        for (const Item& item : items_) blocks[item.block].offset = item.offset;
        return true;
      }
      if (!HasGivenUp()) break;
      for (Section& section : sections_) section.failures -= section.failures / 10;
    }
    return false;
  }

 private:
  std::span<Section> Stretch(int begin, int end) {
    return {sections_.begin() + begin, sections_.begin() + end};
  }
  std::span<Section> Under(const Item& item) { return Stretch(item.begin, item.end); }

  bool HasGivenUp() const { return dead_ends_left_ < 0 || budget_ < 0; }

  // Ranks the longest-lived items first, with up to 20% of noise so that each restart differs.
  void Shuffle() {
    for (Item& item : items_) item.rank = (item.end - item.begin) * (5120 + random_() % 1024);
  }

  // Items that no lifetime links are solved apart, so that one stretch's failure is not retried for
  // each solution of another.
  bool SolveEach(Items items) {
    const size_t mark = trail_.size();
    for (size_t first = 0, next = 0; first < items.size(); first = next) {
      int end = items[first]->end;
      for (; next < items.size() && items[next]->begin < end; ++next) {
        end = std::max(end, items[next]->end);
      }
      if (!Solve(items.subspan(first, next - first), items[first]->begin, end)) {
        Undo(mark);
        return false;
      }
    }
    return true;
  }

  bool Solve(Items items, int begin, int end) {
    const size_t mark = trail_.size();
    while (!HasGivenUp()) {
      const std::vector<Item*> level = Survey(items, begin, end);
      if (!AllFit(begin, end)) {
        --dead_ends_left_;
        break;
      }
      if (RaiseFloors(begin, end)) continue;
      const std::vector<Item*> candidates = FewestChoices(level, begin, end);
      for (Item* item : candidates) {
        const uint64_t floor = sections_[item->begin].floor;
        if (item->refused == floor || HasGivenUp()) continue;
        if (SolveWith(*item, floor, items)) return true;
        for (Item* twin : candidates) {
          if (std::tie(twin->begin, twin->end, twin->bytes) ==
              std::tie(item->begin, item->end, item->bytes)) {
            Set(twin->refused, floor);
          }
        }
      }
    }
    Undo(mark);
    return false;
  }

  bool SolveWith(Item& item, uint64_t offset, Items items) {
    const size_t mark = trail_.size();
    Set(item.offset, offset);
    for (Section& section : Under(item)) {
      Set(section.floor, offset + item.bytes);
      Set(section.unplaced, section.unplaced - item.bytes);
    }
    std::vector<Item*> rest(items.begin(), items.end());
    std::erase(rest, &item);
    if (SolveEach(rest)) return true;
    Undo(mark);
    return false;
  }

  // Works out each section's `lowest`. Returns the items that could lie on the floor of a valley.
  std::vector<Item*> Survey(Items items, int begin, int end) {
    for (Section& section : Stretch(begin, end)) section.lowest = kNowhere;
    std::vector<Item*> level;
    auto next = items.begin();
    for (int from = begin, to = begin; from < end; from = to) {
      const uint64_t floor = sections_[from].floor;
      while (to < end && sections_[to].floor == floor) ++to;
      const uint64_t rim = std::min(from > begin ? sections_[from - 1].floor : kNowhere,
                                    to < end ? sections_[to].floor : kNowhere);
      const auto first = next;
      uint64_t first_ledge = rim;
      for (; next != items.end() && (*next)->begin < to; ++next) {
        if (rim > floor && (*next)->end <= to && (*next)->refused != floor) {
          level.push_back(*next);
          first_ledge = std::min(first_ledge, floor + (*next)->bytes);
        }
      }
      for (const Item* item : Items(first, next)) {
        uint64_t least = 0;
        for (const Section& section : Under(*item)) least = std::max(least, section.floor);
        if (rim > floor && least == floor && item->refused == floor) least = first_ledge;
        for (Section& section : Under(*item)) section.lowest = std::min(section.lowest, least);
        budget_ -= item->end - item->begin + 4;
      }
    }
    return level;
  }

  bool AllFit(int begin, int end) {
    bool all_fit = true;
    for (Section& section : Stretch(begin, end)) {
      if (section.lowest <= capacity_ - section.unplaced) continue;
      section.failures += kOneFailure;
      all_fit = false;
    }
    return all_fit;
  }

  // Raises each floor to the lowest offset at which an item could still lie. Returns whether any
  // rose.
  bool RaiseFloors(int begin, int end) {
    const size_t mark = trail_.size();
    for (Section& section : Stretch(begin, end)) {
      if (section.lowest > section.floor) Set(section.floor, section.lowest);
    }
    return trail_.size() > mark;
  }

  // Picks the section to branch on: the one with the fewest choices, favouring those that have
  // failed often. Returns the items of `level` that cover it, in the order to try them.
  std::vector<Item*> FewestChoices(std::vector<Item*> level, int begin, int end) {
    for (Section& section : Stretch(begin, end)) section.choices = 0;
    for (const Item* item : level) {
      for (Section& section : Under(*item)) ++section.choices;
    }
    int best = begin;
    uint64_t least_cost = kNowhere;
    for (int at = begin; at < end; ++at) {
      const Section& section = sections_[at];
      if (section.choices == 0) continue;
      const bool may_stay_empty = section.floor + section.unplaced < capacity_;
      const uint64_t cost =
          ((section.choices + (may_stay_empty ? 1 : 0)) << 32) / (kOneFailure + section.failures);
      if (cost < least_cost) std::tie(best, least_cost) = std::pair(at, cost);
    }
    std::erase_if(level, [&](const Item* item) { return best < item->begin || best >= item->end; });
    std::ranges::stable_sort(level, std::greater(), &Item::rank);
    return level;
  }

  void Set(uint64_t& place, uint64_t value) {
    trail_.emplace_back(&place, place);
    place = value;
  }

  void Undo(size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) *trail_.back().first = trail_.back().second;
  }

  uint64_t capacity_;
  int64_t budget_;
  std::vector<Item> items_;
  std::vector<Section> sections_;
  std::vector<std::pair<uint64_t*, uint64_t>> trail_;
  std::mt19937 random_;  // Its default seed.
  int64_t dead_ends_left_ = 0;
};

}  // namespace

bool PackWithin(std::vector<Block>& blocks, uint64_t capacity, int64_t budget) {
  return capacity >= PeakLoad(blocks) && Search(blocks, capacity, budget).Run(blocks);
}

}  // namespace doorbell::placement
