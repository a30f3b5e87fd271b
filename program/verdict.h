#pragma once

#include <array>
#include <string_view>

namespace doorbell {

// From best to worst.
enum class Verdict { kProved, kAssumed, kUnknown, kRefuted };

inline std::string_view NameOf(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"proved", "assumed", "unknown", "refuted"};
  return kNames[static_cast<size_t>(verdict)];
}

}  // namespace doorbell
