#include "verify/trace/clock.h"

#include <algorithm>

namespace doorbell::verify {

const Expr& Clock::operator[](const Counter& counter) const {
  static const Expr kZero = 0;
  const auto found = std::ranges::find(readings_, counter, &Reading::first);
  return found != readings_.end() ? found->second : kZero;
}

Clock& Clock::Set(const Counter& counter, Expr value) {
  auto place = std::ranges::lower_bound(readings_, counter, {}, &Reading::first);
  if (place != readings_.end() && place->first == counter) place = readings_.erase(place);
  if (!value.Is(0)) readings_.emplace(place, counter, std::move(value));
  return *this;
}

}  // namespace doorbell::verify
