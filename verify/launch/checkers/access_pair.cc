#include "verify/launch/checkers/access_pair.h"

#include <algorithm>

#include "verify/trace/threads.h"

namespace doorbell::verify {

SecondThread AccessPair::MakerOfB(const Trace& trace) const {
  std::vector<Variable> digits =
      b.space == Space::kShared ? Joined(b.loops, trace.threads.thread_digits) : trace.DigitsOf(b);
  std::erase_if(digits,
                [&](const Variable& digit) { return std::ranges::count(agreed, digit) > 0; });
  return {trace, digits, SharedBy::kAll};
}

Expr AccessPair::Distance(SecondThread& other) const {
  return overlay.gap + other(b.offset) - a.offset;
}

Interval AccessPair::Window() const {
  return {a.used.least - b.used.most, a.used.most - b.used.least};
}

Expr AccessPair::Overlap(SecondThread& other) const {
  return Between(Window().least, Distance(other), Window().most);
}

bool Conflict(const Access& a, const Access& b) {
  const Strength needed = a.space == Space::kShared ? Strength::kBlock : Strength::kDevice;
  return (a.Writes() || b.Writes()) && (a.strength < needed || b.strength < needed) &&
         a.used.least <= a.used.most && b.used.least <= b.used.most;
}

}  // namespace doorbell::verify
