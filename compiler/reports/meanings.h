#pragma once

#include "program/obligation_kind.h"

namespace doorbell::reports {

// What an obligation of this kind says, for a reader who has not got the manual open.
inline std::string_view MeaningOf(ObligationKind kind) {
  constexpr auto kMeanings = std::to_array<std::string_view>({
      "Each iteration of a repeat makes the same launches with the same geometry.",
      "The rolled parameters equal what the source says, and no pointer wraps.",
      "The launch fits the hardware, and each argument fits its parameter.",
      "Each slice lies in its buffer, and each access in its slice.",
      "Each access is aligned to its width.",
      "Nothing read-only or const is written.",
      "No thread writes what another touches, unless both are atomic or a barrier lies between.",
      "All threads that a barrier, shuffle or MMA needs reach it together.",
      "No byte is read before it is written, and each output is written in full.",
      "Buffers that are live together are disjoint, aligned and addressable.",
      "Stalls and scoreboards cover every register dependence.",
      "The emitted bytes decode to the proved launches.",
      "No assert in the kernel fails whatever the data.",
  });
  static_assert(kMeanings.size() == kObligationNames.size());
  return kMeanings[static_cast<size_t>(kind)];
}

}  // namespace doorbell::reports
