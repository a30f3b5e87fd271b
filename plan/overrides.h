#pragma once

#include <map>
#include <string>

namespace doorbell {

// What -D and --target change in a plan.
struct Overrides {
  std::map<std::string, std::string> constants;  // As expressions. They also choose tunables.
  std::string target;                            // Empty to follow the plan.
};

}  // namespace doorbell
