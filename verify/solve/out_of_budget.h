#pragma once

#include <string_view>

namespace doorbell::verify {

// Part of the message of each obligation that is unknown because a total budget was spent.
inline constexpr std::string_view kOutOfBudget = "the proof ran out of budget";

}  // namespace doorbell::verify
