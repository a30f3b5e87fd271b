// The plan language.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "program/program.h"

namespace doorbell {

inline constexpr uint64_t kPlanBytesLimit = 8 << 20;

struct Overrides {
  std::map<std::string, std::string> constants;  // As expressions.
  std::string target;                            // Empty to follow the plan.
};

// Both throw Error at the first mistake. `name` is what messages call the text.
Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides = {});
Program LoadPlan(const std::string& path, const Overrides& overrides = {});

}  // namespace doorbell
