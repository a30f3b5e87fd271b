#include "base/parallel.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <stdexcept>
#include <vector>

namespace doorbell {
namespace {

TEST(Parallel, DoesEachIndexOnce) {
  for (const int threads : {1, 3, 200}) {
    std::vector<int> calls(100);
    ForEachInParallel(calls.size(), threads, [&](size_t index) { ++calls[index]; });
    EXPECT_THAT(calls, testing::Each(1));
  }
}

TEST(Parallel, ThrowsTheFailureOfTheLowestIndex) {
  std::latch both_have_begun(2);
  const auto fail = [&](size_t index) {
    both_have_begun.arrive_and_wait();
    if (index == 0) throw std::domain_error("first");
    throw std::range_error("second");
  };
  EXPECT_THROW(ForEachInParallel(2, 2, fail), std::domain_error);
}

}  // namespace
}  // namespace doorbell
