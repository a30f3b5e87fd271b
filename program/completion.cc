#include "program/completion.h"

#include <algorithm>
#include <set>

namespace doorbell {
namespace {

// Elements that are next to each other and not given, and the values that are left for them.
struct Gap {
  Int first;
  Int count;
  Interval range;
};

// Those of a sorted buffer, before, between and after the given elements.
std::vector<Gap> GapsOf(const PartialElements& partial) {
  std::vector<Gap> gaps;
  Gap open{0, 0, partial.range};
  for (const auto& [index, value] : partial.given) {
    const int apart = partial.facts.distinct && value >= 0 ? 1 : 0;
    gaps.push_back({open.first, index - open.first, {open.range.least, value - apart}});
    open.first = index + 1;
    open.range.least = value + apart;
  }
  gaps.push_back({open.first, partial.count - open.first, open.range});
  return gaps;
}

bool HasRoom(const Interval& range, Int count, bool distinct) {
  return count == 0 || (range.least <= range.most &&
                        (!distinct || range.least < 0 || count <= range.most - range.least + 1));
}

Int Uniform(const Interval& range, std::mt19937_64& random) {
  return range.least + Int(random()) % (range.most - range.least + 1);
}

// Draws from a range. With `distinct`, it shuffles the values from 0 up as it goes, and holds only
// those that have moved.
class Urn {
 public:
  Urn(Interval range, bool distinct) : left_(range), distinct_(distinct) {}

  Int Draw(std::mt19937_64& random) {
    const Int place = Uniform(left_, random);
    if (!distinct_ || place < 0) return place;
    const Int value = At(place);
    moved_[place] = At(left_.most);
    left_.most = left_.most - 1;
    return value;
  }

 private:
  Int At(Int place) const {
    const auto found = moved_.find(place);
    return found == moved_.end() ? place : found->second;
  }

  Interval left_;
  bool distinct_;
  std::map<Int, Int> moved_;
};

}  // namespace

bool CanBeCompleted(const PartialElements& partial) {
  const auto [sorted, distinct] = partial.facts;
  std::set<Int> seen;
  Int before = partial.range.least;
  for (const auto& [index, value] : partial.given) {
    if (!partial.range.Contains(value) || (sorted && value < before) ||
        (distinct && value >= 0 && !seen.insert(value).second)) {
      return false;
    }
    before = value;
  }
  if (!sorted) return HasRoom(partial.range, partial.count, distinct);
  return std::ranges::all_of(GapsOf(partial), [&](const Gap& gap) {
    return HasRoom(gap.range, gap.count, partial.facts.distinct);
  });
}

std::vector<Int> Completed(const PartialElements& partial, std::mt19937_64& random) {
  std::vector<Int> elements(partial.count.As<size_t>());
  std::set<Int> taken;
  for (const auto& [index, value] : partial.given) {
    elements[index.As<size_t>()] = value;
    if (partial.facts.distinct && value >= 0) taken.insert(value);
  }
  if (partial.facts.sorted) {
    for (const Gap& gap : GapsOf(partial)) {
      Urn urn(gap.range, partial.facts.distinct);
      const auto first = elements.begin() + gap.first.As<int64_t>();
      const auto end = first + gap.count.As<int64_t>();
      std::generate(first, end, [&] { return urn.Draw(random); });
      std::sort(first, end);
    }
    return elements;
  }
  Urn urn(partial.range, partial.facts.distinct);
  for (size_t i = 0; i < elements.size(); ++i) {
    if (partial.given.contains(i)) continue;
    do {
      elements[i] = urn.Draw(random);
    } while (taken.contains(elements[i]));
  }
  return elements;
}

}  // namespace doorbell
