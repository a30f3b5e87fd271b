#pragma once

#include <map>
#include <set>

#include "base/int.h"

namespace doorbell::reports {

// Places numbers along an axis so that four bytes can be seen beside four gigabytes: each gap
// between neighbours gets `least_gap`, plus a share of `spread` in proportion to its size.
inline std::map<Int, double> PlaceOnAxis(const std::set<Int>& numbers, double least_gap,
                                         double spread) {
  std::map<Int, double> places;
  for (const Int number : numbers) {
    const double first = numbers.begin()->ToDouble();
    const double span = numbers.rbegin()->ToDouble() - first;
    const double share = span > 0 ? (number.ToDouble() - first) / span : 0;
    places.emplace(number, least_gap * static_cast<double>(places.size()) + spread * share);
  }
  return places;
}

}  // namespace doorbell::reports
