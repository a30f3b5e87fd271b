#include "program/completion.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "base/int.h"

namespace doorbell {
namespace {

bool Fits(const std::vector<Int>& elements, const PartialElements& partial) {
  for (size_t i = 0; i < elements.size(); ++i) {
    const Int value = elements[i];
    const auto given = partial.given.find(i);
    if (!partial.range.Contains(value) ||
        (given != partial.given.end() && given->second != value) ||
        (partial.facts.distinct && value >= 0 && std::ranges::count(elements, value) > 1)) {
      return false;
    }
  }
  return !partial.facts.sorted || std::is_sorted(elements.begin(), elements.end());
}

// Whether `start` is the beginning of some buffer that fits.
bool HasCompletion(std::vector<Int> start, const PartialElements& partial) {
  if (!Fits(start, partial)) return false;
  if (start.size() == partial.count) return true;
  for (start.push_back(partial.range.least); start.back() <= partial.range.most;
       start.back() += 1) {
    if (HasCompletion(start, partial)) return true;
  }
  return false;
}

int Pick(int begin, int end) { return *rc::gen::resize(100, rc::gen::inRange(begin, end)); }

RC_GTEST_PROP(Completion, AgreesWithTryingEveryBuffer, ()) {
  const int count = Pick(1, 5);
  const int least = Pick(-2, 2);
  const int most = least + Pick(0, 6);
  PartialElements partial{count, {least, most}, {Pick(0, 2) == 1, Pick(0, 2) == 1}};
  for (int n = Pick(0, 4); n > 0; --n) partial.given[Pick(0, count)] = Pick(least, most + 2);
  RC_ASSERT(CanBeCompleted(partial) == HasCompletion({}, partial));
  if (!CanBeCompleted(partial)) return;
  std::mt19937_64 random(Pick(0, 1000));
  const std::vector<Int> elements = Completed(partial, random);
  RC_ASSERT(std::ssize(elements) == count);
  RC_ASSERT(Fits(elements, partial));
}

}  // namespace
}  // namespace doorbell
