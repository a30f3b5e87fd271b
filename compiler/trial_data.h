// Data for the runs that look for a fault. All of it keeps to what the plan declares.
#pragma once

#include <array>
#include <string_view>

#include "base/bytes.h"
#include "program/buffer.h"

namespace doorbell {

// Faults gather at the ends of ranges, and where many elements are equal.
enum class Pattern { kRandom, kGreatest, kLeast, kSmall, kExtremes };

inline constexpr std::array kPatterns = {Pattern::kRandom, Pattern::kGreatest, Pattern::kLeast,
                                         Pattern::kSmall, Pattern::kExtremes};

// Such as "random data".
std::string_view Describe(Pattern pattern);

// Floats are finite.
Bytes TrialContents(const Buffer& buffer, Pattern pattern, uint64_t seed);

}  // namespace doorbell
