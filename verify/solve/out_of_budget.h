#pragma once

#include <string_view>

namespace doorbell::verify {

// Part of the message of each obligation that is unknown because a total budget was spent.
inline constexpr std::string_view kOutOfBudget = "the proof ran out of budget";

// Whether an obligation's message puts it down to any budget, or to a query that was stopped.
inline bool SpeaksOfBudget(std::string_view message) {
  return message.find("ran out of budget") != std::string_view::npos ||
         message.find("stalled and was stopped") != std::string_view::npos;
}

}  // namespace doorbell::verify
