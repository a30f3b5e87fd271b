#include "verify/control.h"

#include <fmt/core.h>

#include <set>

#include "encoder/sass/dependence.h"

namespace doorbell::verify {
namespace {

using sass::Wait;

// Where a path from the producer has got to.
struct Path {
  int64_t at;
  int distance;
  Wait awaited;  // How far the producer is known to have got.

  friend auto operator<=>(const Path&, const Path&) = default;
};

Wait AwaitedBy(const sass::Control& producer, const sass::Control& waiter) {
  if ((waiter.wait_mask >> producer.write_barrier & 1) != 0) return Wait::kResultWritten;
  return (waiter.wait_mask >> producer.read_barrier & 1) != 0 ? Wait::kSourcesRead : Wait::kNothing;
}

std::optional<std::string> FindHazardFrom(const Kernel& kernel, int64_t producer) {
  const sass::Instruction& first = *kernel.code[producer];
  std::vector<Path> open = {
      {producer, 0, sass::HasVariableLatency(first) ? Wait::kNothing : Wait::kResultWritten}};
  std::set<Path> seen;
  while (!open.empty()) {
    const Path path = open.back();
    open.pop_back();
    const sass::Instruction& last = *kernel.code[path.at];
    const int distance = std::min(path.distance + last.control.stall, sass::kLongestLatency);
    for (const int64_t next : sass::Successors(last, path.at)) {
      if (next < 0 || next >= std::ssize(kernel.code) || !kernel.code[next]) continue;
      const sass::Instruction& second = *kernel.code[next];
      Wait awaited = path.awaited;
      if (distance >= sass::kScoreboardDelay) {
        awaited = std::max(awaited, AwaitedBy(first.control, second.control));
      }
      if (const int needed = sass::LeastDistance(first, second); distance < needed) {
        return fmt::format("{} issues {} cycles after {}, but needs {}", kernel.Describe(next),
                           distance, kernel.Describe(producer), needed);
      }
      if (awaited < sass::WaitNeeded(first, second)) {
        return fmt::format("{} does not wait for {}", kernel.Describe(next),
                           kernel.Describe(producer));
      }
      const bool is_done = awaited == Wait::kResultWritten && distance == sass::kLongestLatency;
      if (!is_done && seen.insert({next, distance, awaited}).second) {
        open.push_back({next, distance, awaited});
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindHazard(const Kernel& kernel) {
  std::vector<bool> reached(kernel.code.size());
  for (std::vector<int64_t> open = {0}; !open.empty();) {
    const int64_t at = open.back();
    open.pop_back();
    if (at < 0 || at >= std::ssize(kernel.code) || reached[at] || !kernel.code[at]) continue;
    reached[at] = true;
    if (auto hazard = FindHazardFrom(kernel, at)) return hazard;
    for (const int64_t next : sass::Successors(*kernel.code[at], at)) open.push_back(next);
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
