#pragma once

#include <string>
#include <vector>

#include "base/int.h"

namespace doorbell {

struct Tunable {
  std::string name;
  Int value;
  std::vector<Int> choices;

  friend bool operator==(const Tunable&, const Tunable&) = default;
};

// The start of a message about one choice, such as "with BLOCK = 128: ". It is empty if there are
// no tunables.
inline std::string DescribeChoice(const std::vector<Tunable>& tunables) {
  std::string text;
  for (const Tunable& tunable : tunables) {
    text += fmt::format("{}{} = {}", text.empty() ? "with " : ", ", tunable.name, tunable.value);
  }
  return text.empty() ? text : text + ": ";
}

}  // namespace doorbell
