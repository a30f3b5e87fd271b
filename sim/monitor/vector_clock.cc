#include "sim/monitor/vector_clock.h"

#include <algorithm>
#include <utility>

namespace doorbell::sim {

VectorClock::VectorClock(uint32_t block, const Times& times) : root_(PathTo(block, times)) {}

VectorClock::Tree VectorClock::PathTo(uint32_t path, const Times& times) {
  Node node;
  if (path == 0) {
    node.times = times;
  } else {
    node.children[(path - 1) % kChildren] = PathTo((path - 1) / kChildren, times);
  }
  return std::make_shared<const Node>(std::move(node));
}

VectorClock::Tree VectorClock::Joined(const Tree& a, const Tree& b) {
  if (a == b || b == nullptr) return a;
  if (a == nullptr) return b;
  Node node;
  for (uint32_t i = 0; i < kWarpsPerBlock; ++i) node.times[i] = std::max(a->times[i], b->times[i]);
  for (uint32_t i = 0; i < kChildren; ++i) {
    node.children[i] = Joined(a->children[i], b->children[i]);
  }
  // An old node is reused wherever it can be, since the next join stops at nodes that are shared.
  // Of two that would do, every join takes the same one.
  for (const Tree* old : {&std::min(a, b), &std::max(a, b)}) {
    if (node.children == (*old)->children && node.times == (*old)->times) return *old;
  }
  return std::make_shared<const Node>(std::move(node));
}

}  // namespace doorbell::sim
